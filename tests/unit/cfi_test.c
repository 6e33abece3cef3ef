/* The recorder's reading of unwind tables, against libdw's, over whole libraries. */
#include "tests/support/unit.h"
#include "tracer/unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

enum { ADDRESS_STRIDE = 13 };

static void compare_cfa(Dwarf_Frame *frame, const struct cfi_row *row) {
    Dwarf_Op *operations;
    size_t count;
    assert_int_equal(dwarf_frame_cfa(frame, &operations, &count), 0);
    if (count == 1 && operations->atom == DW_OP_bregx) {
        assert_int_equal(row->cfa.kind, CFI_IN_REGISTER);
        assert_int_equal(row->cfa.base, operations->number);
        assert_int_equal(row->cfa.value, operations->number2);
    } else {
        assert_int_equal(row->cfa.kind, CFI_IS_EXPRESSION);
        assert_int_equal(*cfi_expression(row, row->cfa).at, operations->atom);
    }
}

static void compare_register(Dwarf_Frame *frame, int number, struct cfi_location own) {
    Dwarf_Op room[3], *operations;
    size_t count;
    assert_int_equal(dwarf_frame_register(frame, number, room, &operations, &count), 0);
    bool at_offset = count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
                     operations[1].atom == DW_OP_plus_uconst;
    assert_int_equal(own.kind == CFI_AT_OFFSET && own.value, at_offset);
    if (at_offset)
        assert_int_equal(own.value, operations[1].number);
}

/* Gives the number of addresses that had a row. */
static size_t compare_segment(Dwarf_CFI *table, const uint8_t *index, uintptr_t bias,
                              const ElfW(Phdr) * segment) {
    size_t rows = 0;
    for (uintptr_t offset = 0; offset < segment->p_memsz; offset += ADDRESS_STRIDE) {
        uintptr_t address = segment->p_vaddr + offset;
        Dwarf_Frame *frame = NULL;
        struct cfi_row row;
        bool found = cfi_find(index, bias + address, &row), is_signal_frame;
        assert_int_equal(found, dwarf_cfi_addrframe(table, address, &frame) == 0);
        if (!found)
            continue;
        assert_int_equal(row.return_register,
                         dwarf_frame_info(frame, NULL, NULL, &is_signal_frame));
        assert_int_equal(row.is_signal_frame, is_signal_frame);
        compare_cfa(frame, &row);
        for (int number = 0; number < MACHINE_REGISTERS; number++)
            compare_register(frame, number, row.registers[number]);
        free(frame);
        rows++;
    }
    return rows;
}

static int compare_library(struct dl_phdr_info *image, size_t size, void *rows) {
    (void)size;
    if (!strstr(image->dlpi_name, "/libc.so") && !strstr(image->dlpi_name, "/libglib-"))
        return 0;
    int file = open(image->dlpi_name, O_RDONLY);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *table = dwarf_getcfi_elf(elf);
    assert_non_null(table);
    const ElfW(Phdr) *first = image->dlpi_phdr, *end = first + image->dlpi_phnum, *index = first;
    while (index->p_type != PT_GNU_EH_FRAME)
        index++;
    for (const ElfW(Phdr) *segment = first; segment < end; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            *(size_t *)rows +=
                compare_segment(table, (const uint8_t *)(image->dlpi_addr + index->p_vaddr),
                                image->dlpi_addr, segment);
    dwarf_cfi_end(table);
    elf_end(elf);
    close(file);
    return 0;
}

TEST(rows_are_those_that_libdw_finds) {
    size_t rows = 0;
    elf_version(EV_CURRENT);
    dl_iterate_phdr(compare_library, &rows);
    assert_true(rows > 50000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_are_those_that_libdw_finds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
