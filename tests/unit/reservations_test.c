/* Addresses that are mapped without access count only while they are given access. */
#include "analysis/select/amounts.h"
#include "tests/support/run.h"
#include "tests/support/unit.h"

#define RANGE(kind_, address_, size_, site_)                                                       \
    ((struct event){.kind = (kind_), .address = (address_), .size = (size_), .site = (site_)})
#define RESERVE(address, size) RANGE(EVENT_RESERVE, address, size, 0)
#define COMMIT(address, size, site) RANGE(EVENT_COMMIT, address, size, site)
#define DECOMMIT(address, size) RANGE(EVENT_DECOMMIT, address, size, 0)
#define REMAP(address, size, site) RANGE(EVENT_REMAP, address, size, site)

/* Frees the run. */
static void expect(struct run *run, int64_t peak, const int64_t left[RUN_SITES]) {
    g_autofree struct amount *amounts =
        selection_amounts(&(struct selection){.profile = &run->profile,
                                              .metric = profile_metric(&run->profile, METRIC_LEAKS),
                                              .range = ticks_all(&run->profile)});
    assert_int_equal(run->profile.peak_bytes, peak);
    for (int site = 0; site < RUN_SITES; site++)
        assert_int_equal(amounts[site].value, left[site]);
    profile_free(&run->profile);
}

TEST(only_the_reserved_part_of_a_commit_counts_and_only_once) {
    struct run run;
    RUN(&run, RESERVE(100, 1000), COMMIT(50, 100, 1), COMMIT(100, 80, 2), COMMIT(5000, 10, 3));
    expect(&run, 80, (int64_t[RUN_SITES]){0, 50, 30});
}

TEST(a_mapping_over_a_reservation_counts_and_a_reservation_over_a_mapping_ends_it) {
    struct run run;
    RUN(&run, RESERVE(100, 1000), MAP(200, 100, 1), RESERVE(200, 30), COMMIT(230, 70, 2));
    expect(&run, 100, (int64_t[RUN_SITES]){0, 70});
}

TEST(taking_access_away_ends_only_what_was_mapped) {
    struct run run;
    RUN(&run, MAP(100, 100, 1), DECOMMIT(150, 500), DECOMMIT(900, 50), COMMIT(180, 1000, 2));
    expect(&run, 100, (int64_t[RUN_SITES]){0, 50, 20});
}

TEST(a_reservation_stays_one_when_it_moves_and_ends_when_it_is_unmapped) {
    struct run run;
    RUN(&run, RESERVE(100, 100), UNMAP(100, 100), REMAP(1000, 500, 1), COMMIT(100, 910, 2),
        MAP(3000, 5, 3), UNMAP(3000, 5), REMAP(4000, 7, 4));
    expect(&run, 17, (int64_t[RUN_SITES]){0, 0, 10, 0, 7});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_reserved_part_of_a_commit_counts_and_only_once),
        cmocka_unit_test(
            a_mapping_over_a_reservation_counts_and_a_reservation_over_a_mapping_ends_it),
        cmocka_unit_test(taking_access_away_ends_only_what_was_mapped),
        cmocka_unit_test(a_reservation_stays_one_when_it_moves_and_ends_when_it_is_unmapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
