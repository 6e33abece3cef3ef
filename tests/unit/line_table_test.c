#include "reader/memray/line_table.h"
#include "tests/support/unit.h"

enum { PYTHON_39 = 0x030900f0, PYTHON_310 = 0x030a00f0, PYTHON_313 = 0x030d00f0 };

static int32_t find(uint32_t version, const char *table, size_t size, int64_t offset) {
    line_spans spans = {0};
    line_spans_expand(version, 100, (const uint8_t *)table, size, &spans);
    int32_t line = line_spans_find(spans.items, spans.count, offset);
    array_free(&spans);
    return line;
}

#define LINE(version, table, offset) find(version, table, sizeof(table) - 1, offset)

TEST(old_tables_step_forward_by_unsigned_bytes_and_back_by_signed_lines) {
    assert_int_equal(LINE(PYTHON_39, "\x04\x01\xc8\xfd", 2), 100);
    assert_int_equal(LINE(PYTHON_39, "\x04\x01\xc8\xfd", 202), 101);
    assert_int_equal(LINE(PYTHON_39, "\x04\x01\xc8\xfd", 204), 98);
}

TEST(an_empty_old_table_means_the_first_line) {
    assert_int_equal(LINE(PYTHON_39, "", 6), 100);
}

TEST(python_3_10_counts_offsets_in_units_and_skips_the_no_line_mark) {
    assert_int_equal(LINE(PYTHON_310, "\x04\x01\x04\x80\x04\xfb", 1), 101);
    assert_int_equal(LINE(PYTHON_310, "\x04\x01\x04\x80\x04\xfb", 2), 101);
    assert_int_equal(LINE(PYTHON_310, "\x04\x01\x04\x80\x04\xfb", 4), 96);
}

TEST(location_tables_have_short_long_and_negative_forms) {
#define TABLE_313 "\x81\x00\xe0\x01\x02\xe8\x07\xf0\x48\x03\x00\x01\x01"
    assert_int_equal(LINE(PYTHON_313, TABLE_313, 2), 100);
    assert_int_equal(LINE(PYTHON_313, TABLE_313, 4), 102);
    assert_int_equal(LINE(PYTHON_313, TABLE_313, 6), 99);
    assert_int_equal(LINE(PYTHON_313, TABLE_313, 8), 199);
    assert_int_equal(LINE(PYTHON_313, TABLE_313, 10), 0);
}

TEST(a_frame_that_has_not_begun_has_no_line) {
    assert_int_equal(LINE(PYTHON_313, "\x81\x00", -2), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_tables_step_forward_by_unsigned_bytes_and_back_by_signed_lines),
        cmocka_unit_test(an_empty_old_table_means_the_first_line),
        cmocka_unit_test(python_3_10_counts_offsets_in_units_and_skips_the_no_line_mark),
        cmocka_unit_test(location_tables_have_short_long_and_negative_forms),
        cmocka_unit_test(a_frame_that_has_not_begun_has_no_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
