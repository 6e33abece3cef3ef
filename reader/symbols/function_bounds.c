#include "reader/symbols/function_bounds.h"

#include <dwarf.h>

/* .eh_frame_hdr as every linker writes it. The rows are in rising order, and count from the header.
 * libdw searches them too, but does not tell which one it found. */
struct index {
    uint8_t version, table_encoding, count_encoding, row_encoding;
    uint32_t table, count;
    struct {
        int32_t function, entry;
    } rows[];
};

static const struct index *read_index(Elf *elf, uint64_t *address) {
    GElf_Phdr segment = {0};
    for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
        if (!gelf_getphdr(elf, i, &segment))
            return NULL;
    const Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_WORD);
    if (!data || data->d_size < sizeof(struct index))
        return NULL;
    const struct index *index = data->d_buf;
    *address = segment.p_vaddr;
    return index->version == 1 && index->table_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
                   index->count_encoding == DW_EH_PE_udata4 &&
                   index->row_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
                   index->count <= (data->d_size - sizeof *index) / sizeof *index->rows
               ? index
               : NULL;
}

static bool is_covered(Dwarf_CFI *table, uint64_t address) {
    Dwarf_Frame *frame = NULL;
    bool is_found = dwarf_cfi_addrframe(table, address, &frame) == 0;
    free(frame);
    return is_found;
}

void function_bounds_find(Dwfl_Module *handle, struct lookups *lookups) {
    Dwarf_Addr bias;
    uint64_t base, start = 0;
    Elf *elf = dwfl_module_getelf(handle, &bias);
    const struct index *index = elf ? read_index(elf, &base) : NULL;
    Dwarf_CFI *table = index ? dwfl_module_eh_cfi(handle, &bias) : NULL;
    for (size_t i = 0, row = 0; table && i < lookups->count; i++) {
        struct lookup *lookup = &lookups->items[i];
        for (; row < index->count && base + bias + index->rows[row].function <= lookup->address;
             row++)
            start = base + bias + index->rows[row].function;
        if (!lookup->scope && is_covered(table, lookup->address - bias))
            lookup->function_start = start;
    }
}
