#include "tests/support/run.h"
#include "tests/support/unit.h"

#define LIFETIMES "SELECT born, died, count, bytes FROM lifetimes ORDER BY died IS NULL, died, born"

#define assert_run(query, expected, ...)                                                           \
    do {                                                                                           \
        struct run run;                                                                            \
        RUN(&run, __VA_ARGS__);                                                                    \
        assert_rows(run.sql, query, expected);                                                     \
        profile_free(&run.profile);                                                                \
    } while (0)

TEST(a_block_freed_in_its_own_epoch_has_no_interval) {
    assert_run(LIFETIMES, "", SNAPSHOT, ALLOCATE(8, 100, 0), FREE(8), SNAPSHOT);
}

TEST(an_interval_runs_from_the_epoch_of_birth_to_that_of_death) {
    assert_run(LIFETIMES, "(2, 5, 1, 100)", SNAPSHOT, SNAPSHOT, ALLOCATE(8, 100, 0), SNAPSHOT,
               SNAPSHOT, SNAPSHOT, FREE(8));
}

TEST(a_block_never_freed_is_open_ended) {
    assert_run(LIFETIMES, "(1, never, 1, 100)", SNAPSHOT, ALLOCATE(8, 100, 0), SNAPSHOT);
}

TEST(equal_site_birth_and_death_are_summed) {
    assert_run(LIFETIMES, "(0, 1, 2, 130)", ALLOCATE(8, 100, 0), ALLOCATE(16, 30, 0), SNAPSHOT,
               FREE(8), FREE(16));
}

TEST(another_site_birth_or_death_is_kept_apart) {
    assert_run("SELECT site, born, died, bytes FROM lifetimes ORDER BY bytes",
               "(0, 0, 2, 1) (1, 0, 2, 2) (0, 1, 2, 3) (0, 0, 3, 4)", ALLOCATE(8, 1, 0),
               ALLOCATE(16, 2, 1), ALLOCATE(32, 4, 0), SNAPSHOT, ALLOCATE(24, 3, 0), SNAPSHOT,
               FREE(8), FREE(16), FREE(24), SNAPSHOT, FREE(32));
}

TEST(part_of_a_mapping_unmapped_at_once_has_no_interval) {
    assert_run(LIFETIMES, "(0, never, 1, 234)", MAP(4096, 1234, 0), UNMAP(4096, 1000));
}

TEST(a_mapping_counts_with_its_last_part) {
    assert_run(LIFETIMES, "(0, 1, 0, 1000) (0, 2, 1, 234)", MAP(4096, 1234, 0), SNAPSHOT,
               UNMAP(4096, 1000), SNAPSHOT, UNMAP(5096, 234));
}

TEST(both_sides_of_a_hole_end_on_their_own) {
    assert_run(LIFETIMES, "(0, 1, 0, 100) (0, 2, 0, 904) (0, 3, 1, 230)", MAP(4096, 1234, 0),
               SNAPSHOT, UNMAP(5000, 100), SNAPSHOT, UNMAP(4096, 904), SNAPSHOT, UNMAP(5100, 230));
}

TEST(a_split_mapping_survives_as_one) {
    assert_run(LIFETIMES, "(0, 1, 0, 100) (0, never, 1, 1134)", MAP(4096, 1234, 0), SNAPSHOT,
               UNMAP(5000, 100));
}

TEST(one_unmap_of_two_pieces_counts_the_mapping_once) {
    assert_run(LIFETIMES, "(0, 1, 1, 1134)", MAP(4096, 1234, 0), UNMAP(5000, 100), SNAPSHOT,
               UNMAP(4096, 1234));
}

TEST(leaks_count_each_piece_of_a_mapping) {
    assert_run("SELECT bytes, count FROM leaks", "(1134, 2)", MAP(4096, 1234, 0), UNMAP(5000, 100));
}

TEST(a_block_at_a_live_address_frees_the_old_one) {
    assert_run("SELECT metric, site, value FROM totals WHERE metric IN ('peak', 'leaks')",
               "(peak, 0, 100) (leaks, 1, 30)", ALLOCATE(8, 100, 0), ALLOCATE(8, 30, 1));
}

TEST(a_map_over_a_live_range_replaces_it) {
    assert_run("SELECT site, bytes FROM peak", "(0, 900) (1, 100)", MAP(4096, 1000, 0),
               MAP(4996, 100, 1));
}

TEST(the_latest_of_equal_peaks_wins) {
    assert_run("SELECT site FROM peak", "(1)", ALLOCATE(8, 50, 0), FREE(8), SNAPSHOT,
               ALLOCATE(8, 50, 1), FREE(8));
}

TEST(a_temporary_is_among_its_own_threads_last_allocations) {
    assert_run("SELECT site, value FROM totals WHERE metric = 'temporary'", "(1, 2)",
               ALLOCATE(8, 1, 0), ALLOCATE(16, 2, 1), ALLOCATE(24, 4, 2), FREE(8), FREE(16),
               THREAD(1), FREE(24));
}

TEST(only_what_was_mapped_can_be_temporary) {
    assert_run("SELECT site, value, count FROM totals WHERE metric = 'temporary'", "(2, 4095, 1)",
               UNMAP(0, 0), MAP(UINT64_MAX - 4095, 8192, 1), UNMAP(UINT64_MAX - 4095, 8192),
               MAP(UINT64_MAX - 4095, 8192, 2), UNMAP(UINT64_MAX - 4095, 4095));
}

TEST(the_views_give_large_and_negative_values_exactly) {
    assert_run("SELECT epoch, site, value, count FROM changes ORDER BY 1, 2",
               "(0, 0, 281474976710655, 1) (0, 3, 5, 1) (1, 0, -281474976710655, -1) (1, 1, 9, 1)",
               ALLOCATE(8, (INT64_C(1) << 48) - 1, 0), ALLOCATE(16, 5, 3), SNAPSHOT, FREE(8),
               ALLOCATE(24, 9, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_freed_in_its_own_epoch_has_no_interval),
        cmocka_unit_test(an_interval_runs_from_the_epoch_of_birth_to_that_of_death),
        cmocka_unit_test(a_block_never_freed_is_open_ended),
        cmocka_unit_test(equal_site_birth_and_death_are_summed),
        cmocka_unit_test(another_site_birth_or_death_is_kept_apart),
        cmocka_unit_test(part_of_a_mapping_unmapped_at_once_has_no_interval),
        cmocka_unit_test(a_mapping_counts_with_its_last_part),
        cmocka_unit_test(both_sides_of_a_hole_end_on_their_own),
        cmocka_unit_test(a_split_mapping_survives_as_one),
        cmocka_unit_test(one_unmap_of_two_pieces_counts_the_mapping_once),
        cmocka_unit_test(leaks_count_each_piece_of_a_mapping),
        cmocka_unit_test(a_block_at_a_live_address_frees_the_old_one),
        cmocka_unit_test(a_map_over_a_live_range_replaces_it),
        cmocka_unit_test(the_latest_of_equal_peaks_wins),
        cmocka_unit_test(a_temporary_is_among_its_own_threads_last_allocations),
        cmocka_unit_test(only_what_was_mapped_can_be_temporary),
        cmocka_unit_test(the_views_give_large_and_negative_values_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
