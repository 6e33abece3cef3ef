/* The peaks of threads and labels, against a replay that looks at every moment. */
#include "analysis/peak/rows.h"
#include "analysis/select/amounts.h"
#include "tests/support/run.h"
#include "tests/support/unit.h"

enum { TESTS = 40, SITES_PER_TEST = 6, THREADS = 3, EVENTS = 3000, SLOTS = 50, SEEDS = 12 };
enum { SITES = TESTS * SITES_PER_TEST };

/* The first test's sites have one thread and no label, so that the scopes begin in mid-run. */
static uint32_t test_of(uint32_t site) {
    return site / SITES_PER_TEST;
}

static uint32_t thread_of(uint32_t site) {
    return test_of(site) ? site % THREADS : 0;
}

static uint32_t label(struct capture *capture, uint32_t parent, const char *key, uint32_t value) {
    struct names *names = &capture->catalog.names;
    return capture_label(capture, (struct label){parent, names_intern(names, key),
                                                 .value = names_printf(names, "%u", value)});
}

/* `test` is the last label of some sites, and the one before the last of others. */
static struct context labelled(struct capture *capture, uint32_t site) {
    uint32_t labels = test_of(site) ? label(capture, 0, "test", test_of(site)) : 0;
    return (struct context){.thread = capture_thread(capture, thread_of(site) + 1),
                            .labels =
                                labels && site % 2 ? label(capture, labels, "odd", 1) : labels};
}

struct truth {
    int64_t by_site[SITES];
    int64_t test_peaks[TESTS], thread_peaks[THREADS], even_peaks[TESTS];
};

static void change(struct truth *truth, uint32_t site, int64_t bytes) {
    truth->by_site[site] += bytes;
    int64_t in_test = 0, in_thread = 0, in_even = 0;
    for (uint32_t other = 0; other < SITES; other++) {
        bool same_test = test_of(other) == test_of(site);
        in_test += same_test ? truth->by_site[other] : 0;
        in_even += same_test && other % 2 == 0 ? truth->by_site[other] : 0;
        in_thread += thread_of(other) == thread_of(site) ? truth->by_site[other] : 0;
    }
    truth->test_peaks[test_of(site)] = MAX(truth->test_peaks[test_of(site)], in_test);
    truth->even_peaks[test_of(site)] = MAX(truth->even_peaks[test_of(site)], in_even);
    truth->thread_peaks[thread_of(site)] = MAX(truth->thread_peaks[thread_of(site)], in_thread);
}

/* Tests run one after another, several to an epoch. Odd seeds thin the snapshots. */
static void make_run(struct run *run, struct truth *truth, uint32_t seed) {
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    g_autofree struct event *events = memory_new(struct event, EVENTS);
    struct event live[SLOTS] = {0};
    *truth = (struct truth){0};
    for (uint32_t i = 0; i < EVENTS; i++) {
        uint32_t slot = g_rand_int(chance) % SLOTS, test = MAX(i * (TESTS + 9) / EVENTS, 9) - 9;
        uint32_t site = test * SITES_PER_TEST + g_rand_int(chance) % SITES_PER_TEST;
        int64_t size = 1 + g_rand_int(chance) % (test || seed % 3 ? 40000 : 90000);
        if (g_rand_int(chance) % 150 == 0) {
            events[i] = SNAPSHOT;
        } else if (live[slot].size) {
            events[i] = FREE(live[slot].address);
            change(truth, live[slot].site, -live[slot].size);
            live[slot].size = 0;
        } else {
            events[i] = ALLOCATE(16 * (slot + 1), size, site);
            change(truth, site, size);
            if (i % 4) {
                live[slot] = events[i];
            } else {
                events[i].kind = EVENT_TEMPORARY;
                change(truth, site, -size);
            }
        }
    }
    struct tally_options options = {.most_snapshots = seed % 2 ? 4 : 100,
                                    .temporary_threshold = 1,
                                    .rules.first_peak_wins = seed % 4 < 2};
    run_in_contexts(run, &options, events, EVENTS, labelled);
}

static void choose(struct selection *selection, const struct run *run,
                   struct filter_options filter) {
    struct error err;
    struct selection_options options = {
        .metric = METRIC_PEAK, .from_ns = -1, .to_ns = -1, .filter = filter};
    assert_true(selection_build(selection, &run->profile, &options, &err));
}

static peak_row_array rows_by(const struct run *run, const char *key,
                              struct filter_options filter) {
    struct selection selection;
    choose(&selection, run, filter);
    peak_row_array rows;
    struct error err;
    assert_true(peak_rows_build(&rows, &selection, key, &err));
    selection_free(&selection);
    return rows;
}

static size_t number_of(const struct peak_row *row) {
    return g_ascii_strtoull(row->name, NULL, 0);
}

static void check_rows(const struct run *run, const char *key, const int64_t *peaks, size_t first,
                       size_t count) {
    peak_row_array rows = rows_by(run, key, (struct filter_options){0});
    assert_int_equal(rows.count, count);
    for (size_t i = 0; i < rows.count; i++) {
        assert_int_equal(rows.items[i].peak_bytes, peaks[number_of(&rows.items[i]) - first]);
        assert_int_equal(rows.items[i].bound_bytes, rows.items[i].peak_bytes);
    }
    peak_rows_free(&rows);
}

static void check_each_seed(void (*check)(const struct run *, const struct truth *)) {
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct run run;
        struct truth truth;
        make_run(&run, &truth, seed);
        check(&run, &truth);
        profile_free(&run.profile);
    }
}

static void check_whole_rows(const struct run *run, const struct truth *truth) {
    check_rows(run, "test", truth->test_peaks, 0, TESTS - 1);
    check_rows(run, EACH_THREAD, truth->thread_peaks, 1, THREADS);
}

static void rows_that_live_between_two_snapshots_are_exact(void **state) {
    (void)state;
    check_each_seed(check_whole_rows);
}

static void check_selections(const struct run *run, const struct truth *truth) {
    for (uint32_t test = 1; test < TESTS; test++) {
        g_autofree char *wanted = g_strdup_printf("test=%u", test);
        struct selection selection;
        choose(&selection, run,
               (struct filter_options){.labels = {(const char *[]){wanted}, 1, 1}});
        g_autofree struct amount *amounts = selection_amounts(&selection);
        assert_int_equal(amounts_sum(amounts, run->profile.sites.count).value,
                         truth->test_peaks[test]);
        assert_int_equal(selection_peak_uncertainty(&selection), 0);
        selection_free(&selection);
    }
}

static void the_sites_of_one_label_add_up_to_its_rows_peak(void **state) {
    (void)state;
    check_each_seed(check_selections);
}

static void check_narrowed_rows(const struct run *run, const struct truth *truth) {
    peak_row_array rows = rows_by(
        run, "test", (struct filter_options){.focus = {(const char *[]){"[02468]$"}, 1, 1}});
    assert_int_equal(rows.count, TESTS - 1);
    for (size_t i = 0; i < rows.count; i++) {
        const struct peak_row *row = &rows.items[i];
        assert_in_range(truth->even_peaks[number_of(row)], row->peak_bytes, row->bound_bytes);
        assert_true(row->bound_bytes <= truth->test_peaks[number_of(row)]);
    }
    peak_rows_free(&rows);
}

static void a_narrowed_rows_peak_lies_within_its_bound(void **state) {
    (void)state;
    check_each_seed(check_narrowed_rows);
}

static struct context overloaded(struct capture *capture, uint32_t site) {
    uint32_t labels = label(capture, 0, "test", site / 2);
    for (uint32_t i = 0; site == 3 && i < 16; i++)
        labels = label(capture, labels, "depth", i);
    return (struct context){.labels = labels};
}

static void too_many_labels_leave_a_bound_in_place_of_the_exact_peak(void **state) {
    (void)state;
    const struct event events[] = {ALLOCATE(16, 100000, 0), ALLOCATE(32, 200000, 1), FREE(16),
                                   FREE(32), ALLOCATE(48, 900000, 3)};
    struct run run;
    run_in_contexts(&run, &(struct tally_options){.most_snapshots = 9, .temporary_threshold = 1},
                    events, G_N_ELEMENTS(events), overloaded);
    peak_row_array rows = rows_by(&run, "test", (struct filter_options){0});
    assert_int_equal(rows.items[1].peak_bytes, 200000);
    assert_int_equal(rows.items[1].bound_bytes, 300000);
    peak_rows_free(&rows);
    profile_free(&run.profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_that_live_between_two_snapshots_are_exact),
        cmocka_unit_test(the_sites_of_one_label_add_up_to_its_rows_peak),
        cmocka_unit_test(a_narrowed_rows_peak_lies_within_its_bound),
        cmocka_unit_test(too_many_labels_leave_a_bound_in_place_of_the_exact_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
