/* The collector's table of live blocks, and the numbers that it gives them. */
#include "tests/support/unit.h"
#include "tracer/collector/live.h"
#include "tracer/format.h"

TEST(the_table_agrees_with_a_hash_table) {
    static const uint64_t bases[] = {0x1000, 0x55550000000, 0x7fff00000000, 0x7fff00000008};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) expected = g_hash_table_new(NULL, NULL);
    struct live_blocks live = {0};
    for (uint64_t number = 1; number < 200000; number++) {
        uint64_t address = bases[g_rand_int(random) % 4] + g_rand_int(random) % 9000 * UINT64_C(48);
        void *key = GSIZE_TO_POINTER(address);
        uint64_t there = GPOINTER_TO_SIZE(g_hash_table_lookup(expected, key));
        if (g_rand_boolean(random)) {
            assert_int_equal(live_add(&live, address, (struct live_block){.number = number}),
                             there);
            g_hash_table_insert(expected, key, GSIZE_TO_POINTER(number));
        } else {
            assert_int_equal(live_remove(&live, address), there);
            g_hash_table_remove(expected, key);
        }
    }
    live_free(&live);
}

TEST(a_heap_that_wanders_does_not_grow_the_table) {
    struct live_blocks live = {0};
    live_add(&live, 16, (struct live_block){.number = 7});
    for (uint64_t address = 512; address < UINT64_C(512) * 500000; address += 512) {
        live_add(&live, address, (struct live_block){.number = address});
        assert_int_equal(live_remove(&live, address), address);
    }
    assert_true(live.leaves.count < 100000 && live.rows.count < 4);
    assert_int_equal(live_remove(&live, 16), 7);
    live_free(&live);
}

TEST(the_end_of_a_block_is_named_in_a_byte_if_it_is_new_or_next) {
    struct trace_numbering writer = {.newest = 1000000}, reader = writer;
    static const uint64_t ends[] = {1000000, 999990, 5, 6, 4, 999999};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        uint64_t which = trace_name_end(&writer, ends[i]);
        assert_int_equal(trace_find_end(&reader, which), ends[i]);
        assert_int_equal(which < 0x80, ends[i] != 5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_agrees_with_a_hash_table),
        cmocka_unit_test(a_heap_that_wanders_does_not_grow_the_table),
        cmocka_unit_test(the_end_of_a_block_is_named_in_a_byte_if_it_is_new_or_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
