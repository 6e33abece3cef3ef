#include "tracer/unwind/cursor.h"

#include "tracer/peek.h"
#include "tracer/unwind/bounds.h"

#include <dwarf.h>
#include <unistd.h>

enum { WORD = sizeof(uintptr_t), MOST_OPERANDS = 8 };

static bool read_register(const struct cursor *cursor, uint64_t number, uintptr_t *value) {
    if (number >= MACHINE_REGISTERS || !(cursor->known >> number & 1))
        return false;
    *value = cursor->registers[number];
    return true;
}

static bool read_word(struct cursor *cursor, uintptr_t address, uintptr_t *value) {
    if (!address || address % WORD)
        return false;
    if (cursor->is_foreign)
        return peek(value, (const void *)address, WORD);
    if (address < cursor->readable_start || address >= cursor->readable_end) {
        uintptr_t end = bounds_readable_end(address);
        if (!end)
            return false;
        cursor->readable_start = address & -(uintptr_t)getpagesize();
        cursor->readable_end = end;
    }
    *value = *(const uintptr_t *)address;
    return true;
}

static bool combine(unsigned operation, uintptr_t *left, uintptr_t right) {
    switch (operation) {
    case DW_OP_plus:
        *left += right;
        break;
    case DW_OP_minus:
        *left -= right;
        break;
    case DW_OP_mul:
        *left *= right;
        break;
    case DW_OP_and:
        *left &= right;
        break;
    case DW_OP_shl:
        *left <<= right % 64;
        break;
    case DW_OP_ge:
        *left = (intptr_t)*left >= (intptr_t)right;
        break;
    case DW_OP_drop:
        break;
    default:
        return false;
    }
    return true;
}

/* Knows the operations that linkers, signal trampolines and code that realigns its stack use. */
static bool evaluate(struct cursor *cursor, struct cfi_bytes code, uintptr_t cfa,
                     uintptr_t *value) {
    uintptr_t stack[MOST_OPERANDS] = {cfa}, *top = stack;
    while (code.at < code.end && top + 1 < stack + MOST_OPERANDS) {
        unsigned operation = *code.at++;
        if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
            *++top = operation - DW_OP_lit0;
        } else if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
            if (!read_register(cursor, operation - DW_OP_breg0, ++top))
                return false;
            *top += (uintptr_t)cfi_sleb(&code);
        } else if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
            unsigned form = operation - DW_OP_const1u, size = 1U << form / 2;
            *++top = form % 2 ? (uintptr_t)cfi_signed(&code, size) : cfi_unsigned(&code, size);
        } else if (operation == DW_OP_constu || operation == DW_OP_consts) {
            *++top = cfi_leb128(&code, operation == DW_OP_consts);
        } else if (operation == DW_OP_plus_uconst) {
            *top += cfi_uleb(&code);
        } else if (operation == DW_OP_deref) {
            if (!read_word(cursor, *top, top))
                return false;
        } else if (top == stack || !combine(operation, top - 1, *top)) {
            return false;
        } else {
            top--;
        }
    }
    *value = *top;
    return code.at == code.end && !code.failed;
}

static bool locate(struct cursor *cursor, const struct cfi_row *row, struct cfi_location location,
                   uintptr_t cfa, uintptr_t *value) {
    switch (location.kind) {
    case CFI_AT_OFFSET:
        return read_word(cursor, cfa + (uintptr_t)location.value, value);
    case CFI_IS_OFFSET:
        *value = cfa + (uintptr_t)location.value;
        return true;
    case CFI_IN_REGISTER:
        if (!read_register(cursor, location.base, value))
            return false;
        *value += (uintptr_t)location.value;
        return true;
    case CFI_AT_EXPRESSION:
        return evaluate(cursor, cfi_expression(row, location), cfa, value) &&
               read_word(cursor, *value, value);
    case CFI_IS_EXPRESSION:
        return evaluate(cursor, cfi_expression(row, location), cfa, value);
    default:
        return false;
    }
}

bool cursor_step(struct cursor *cursor, const struct cfi_row *row) {
    if (row->registers[row->return_register].kind == CFI_UNDEFINED) {
        cursor->address = 0;
        return true;
    }
    uintptr_t cfa, registers[MACHINE_REGISTERS] = {0};
    if (!locate(cursor, row, row->cfa, 0, &cfa))
        return false;
    uint64_t known = 0;
    for (size_t i = 0; i < MACHINE_REGISTERS; i++) {
        struct cfi_location location = row->registers[i];
        if (location.kind == CFI_SAME)
            location = i == MACHINE_STACK_POINTER
                           ? (struct cfi_location){.kind = CFI_IS_OFFSET}
                           : (struct cfi_location){.kind = CFI_IN_REGISTER, .base = (uint8_t)i};
        known |= (uint64_t)locate(cursor, row, location, cfa, &registers[i]) << i;
    }
    if (!(known >> row->return_register & known >> MACHINE_STACK_POINTER & 1))
        return false;
    memcpy(cursor->registers, registers, sizeof registers);
    cursor->known = known;
    cursor->address = machine_code_address(registers[row->return_register]);
    cursor->interrupted = row->is_signal_frame;
    return true;
}

bool cursor_guess(struct cursor *cursor) {
    /* A register that is used for something else rarely points this little above the stack's end.
     */
    enum { MOST_FRAME_BYTES = 1 << 20 };
    uintptr_t frame, callers_frame, address;
    if (!read_register(cursor, MACHINE_FRAME_POINTER, &frame) ||
        frame - cursor->registers[MACHINE_STACK_POINTER] > MOST_FRAME_BYTES ||
        !read_word(cursor, frame, &callers_frame) || !read_word(cursor, frame + WORD, &address))
        return false;
    cursor->address = machine_code_address(address);
    cursor->interrupted = false;
    cursor->registers[MACHINE_FRAME_POINTER] = callers_frame;
    cursor->registers[MACHINE_STACK_POINTER] = frame + WORD + WORD;
    cursor->known = UINT64_C(1) << MACHINE_FRAME_POINTER | UINT64_C(1) << MACHINE_STACK_POINTER;
    return true;
}
