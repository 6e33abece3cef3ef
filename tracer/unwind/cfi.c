#include "tracer/unwind/cfi.h"

#include <dwarf.h>

/* Compilers nest DW_CFA_remember_state one deep. Each level takes room on the program's stack. */
enum { MOST_REMEMBERED = 3 };

/* What the entries of many functions share: the CIE. */
struct common {
    uint64_t code_unit;
    int64_t data_unit;
    uint8_t address_encoding;
    bool has_augmentation;
    struct cfi_bytes instructions;
};

struct interpreter {
    const struct common *common;
    struct cfi_row *row, initial, remembered[MOST_REMEMBERED];
    size_t remembered_count;
    uintptr_t address;
};

static uintptr_t read_pointer(struct cfi_bytes *bytes, unsigned encoding) {
    uintptr_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? (uintptr_t)bytes->at : 0;
    unsigned format = encoding & 7;
    bool is_signed = encoding & DW_EH_PE_signed;
    if (format > DW_EH_PE_udata8)
        return cfi_fail(bytes);
    if (format == DW_EH_PE_uleb128)
        return base + cfi_leb128(bytes, is_signed);
    unsigned size = format == DW_EH_PE_absptr ? sizeof(uintptr_t) : 1U << (format - 1);
    return base + (is_signed ? (uintptr_t)cfi_signed(bytes, size) : cfi_unsigned(bytes, size));
}

/* The FDE of the last function that begins at or before the address, or NULL. */
static const uint8_t *search_index(const uint8_t *index, uintptr_t address) {
    enum { VERSION = 1, MOST_HEADER_BYTES = 24 };
    if (index[0] != VERSION || index[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return NULL;
    struct cfi_bytes bytes = {index + 4, index + MOST_HEADER_BYTES, false};
    read_pointer(&bytes, index[1]);
    size_t low = 0, high = read_pointer(&bytes, index[2]);
    const struct { int32_t function, entry; } *table = (const void *)bytes.at;
    while (!bytes.failed && low < high) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)index + (uintptr_t)table[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? index + table[low - 1].entry : NULL;
}

/* Linkers index no entry with a 64-bit length. */
static struct cfi_bytes entry_at(const uint8_t *start) {
    uint32_t size;
    memcpy(&size, start, sizeof size);
    start += sizeof size;
    return (struct cfi_bytes){start, size == UINT32_MAX ? start : start + size, false};
}

static bool read_common(struct cfi_bytes bytes, struct common *common, struct cfi_row *row) {
    uint64_t id = cfi_unsigned(&bytes, 4), version = cfi_unsigned(&bytes, 1);
    const char *letters = (const char *)bytes.at;
    while (cfi_unsigned(&bytes, 1))
        continue;
    common->code_unit = cfi_uleb(&bytes);
    common->data_unit = cfi_sleb(&bytes);
    uint64_t return_register = version == 1 ? cfi_unsigned(&bytes, 1) : cfi_uleb(&bytes);
    if (bytes.failed || id || version > 3 || return_register >= MACHINE_REGISTERS ||
        (*letters && *letters != 'z'))
        return false;
    row->return_register = (uint8_t)return_register;
    common->address_encoding = DW_EH_PE_absptr;
    common->has_augmentation = *letters == 'z';
    struct cfi_bytes data = cfi_take(&bytes, common->has_augmentation ? cfi_uleb(&bytes) : 0);
    for (; *letters; letters++) {
        if (*letters == 'R')
            common->address_encoding = (uint8_t)cfi_unsigned(&data, 1);
        else if (*letters == 'L')
            cfi_unsigned(&data, 1);
        else if (*letters == 'P')
            read_pointer(&data, (unsigned)cfi_unsigned(&data, 1));
        else if (*letters == 'S')
            row->is_signal_frame = true;
    }
    common->instructions = bytes;
    return !data.failed;
}

static struct cfi_location at_offset(struct cfi_bytes *code, enum cfi_kind kind, int64_t offset) {
    if (offset != (int32_t)offset)
        cfi_fail(code);
    return (struct cfi_location){.kind = kind, .value = (int32_t)offset};
}

static struct cfi_location in_register(uint64_t base, int32_t offset) {
    return (struct cfi_location){base < MACHINE_REGISTERS ? CFI_IN_REGISTER : CFI_UNDEFINED,
                                 (uint8_t)base, 0, offset};
}

static struct cfi_location by_expression(const struct cfi_row *row, struct cfi_bytes *code,
                                         enum cfi_kind kind) {
    struct cfi_bytes expression = cfi_take(code, cfi_uleb(code));
    struct cfi_location location = at_offset(code, kind, expression.at - row->origin);
    location.size = (uint16_t)(expression.end - expression.at);
    if (location.size != expression.end - expression.at)
        cfi_fail(code);
    return location;
}

/* Runs an instruction that says where the register of that number is. */
static void locate_register(struct interpreter *state, struct cfi_bytes *code, unsigned operation,
                            uint64_t number) {
    int64_t unit = state->common->data_unit;
    struct cfi_location location = {.kind = CFI_SAME};
    switch (operation) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        location = at_offset(code, CFI_AT_OFFSET,
                             unit * (int64_t)cfi_leb128(code, operation != DW_CFA_offset_extended));
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        location = at_offset(code, CFI_IS_OFFSET,
                             unit * (int64_t)cfi_leb128(code, operation != DW_CFA_val_offset));
        break;
    case DW_CFA_register:
        location = in_register(cfi_uleb(code), 0);
        break;
    case DW_CFA_expression:
        location = by_expression(state->row, code, CFI_AT_EXPRESSION);
        break;
    case DW_CFA_val_expression:
        location = by_expression(state->row, code, CFI_IS_EXPRESSION);
        break;
    case DW_CFA_undefined:
        location.kind = CFI_UNDEFINED;
        break;
    case DW_CFA_same_value:
        break;
    case DW_CFA_restore_extended:
        if (number < MACHINE_REGISTERS)
            location = state->initial.registers[number];
        break;
    default:
        cfi_fail(code);
    }
    if (number < MACHINE_REGISTERS) /* no frame is found through a vector register */
        state->row->registers[number] = location;
}

static int32_t read_cfa_offset(const struct interpreter *state, struct cfi_bytes *code,
                               bool is_factored) {
    int64_t offset = (int64_t)cfi_leb128(code, is_factored);
    return at_offset(code, CFI_SAME, is_factored ? offset * state->common->data_unit : offset)
        .value;
}

static void run_extended(struct interpreter *state, struct cfi_bytes *code, unsigned operation) {
    struct cfi_row *row = state->row;
    switch (operation) {
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save:
        break; /* on AArch64: the return address is signed */
    case DW_CFA_GNU_args_size:
        cfi_uleb(code);
        break;
    case DW_CFA_set_loc:
        state->address = read_pointer(code, state->common->address_encoding);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        state->address +=
            state->common->code_unit * cfi_unsigned(code, 1U << (operation - DW_CFA_advance_loc1));
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        row->cfa = in_register(cfi_uleb(code), 0);
        row->cfa.value = read_cfa_offset(state, code, operation == DW_CFA_def_cfa_sf);
        break;
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        if (row->cfa.kind != CFI_IN_REGISTER)
            cfi_fail(code);
        else if (operation == DW_CFA_def_cfa_register)
            row->cfa = in_register(cfi_uleb(code), row->cfa.value);
        else
            row->cfa.value = read_cfa_offset(state, code, operation == DW_CFA_def_cfa_offset_sf);
        break;
    case DW_CFA_def_cfa_expression:
        row->cfa = by_expression(row, code, CFI_IS_EXPRESSION);
        break;
    case DW_CFA_remember_state:
        if (state->remembered_count < MOST_REMEMBERED)
            state->remembered[state->remembered_count++] = *row;
        else
            cfi_fail(code);
        break;
    case DW_CFA_restore_state:
        if (state->remembered_count)
            *row = state->remembered[--state->remembered_count];
        else
            cfi_fail(code);
        break;
    default:
        locate_register(state, code, operation, cfi_uleb(code));
    }
}

/* Runs the instructions that apply up to the address. */
static bool run(struct interpreter *state, struct cfi_bytes code, uintptr_t address) {
    while (code.at < code.end && state->address <= address) {
        unsigned byte = *code.at++, operand = byte & 0x3f;
        switch (byte - operand) {
        case DW_CFA_advance_loc:
            state->address += state->common->code_unit * operand;
            break;
        case DW_CFA_offset:
            locate_register(state, &code, DW_CFA_offset_extended, operand);
            break;
        case DW_CFA_restore:
            locate_register(state, &code, DW_CFA_restore_extended, operand);
            break;
        default:
            run_extended(state, &code, byte);
        }
    }
    return !code.failed;
}

bool cfi_find(const uint8_t *index, uintptr_t address, struct cfi_row *row) {
    const uint8_t *start = search_index(index, address);
    if (!start)
        return false;
    *row = (struct cfi_row){.origin = start, .cfa.kind = CFI_UNDEFINED};
    struct cfi_bytes entry = entry_at(start);
    const uint8_t *field = entry.at;
    uint64_t back = cfi_unsigned(&entry, 4);
    struct common common;
    if (!back || !read_common(entry_at(field - back), &common, row))
        return false;
    uintptr_t function = read_pointer(&entry, common.address_encoding);
    if (address - function >= read_pointer(&entry, common.address_encoding & 0x0f))
        return false;
    cfi_take(&entry, common.has_augmentation ? cfi_uleb(&entry) : 0);

    row->function = function;
    struct interpreter state = {&common, row, .address = function};
    if (!run(&state, common.instructions, address))
        return false;
    state.initial = *row;
    return run(&state, entry, address);
}
