/* Random runs, each held against a replay that keeps an owner for every address and copies freely.
 */
#include "analysis/select/amounts.h"
#include "tests/support/run.h"
#include "tests/support/unit.h"

enum {
    SEEDS = 150,
    EVENTS = 300,
    ADDRESSES = 24,
    SPACE = 64,
    THREADS = 3,
    SUBSETS = 1 << RUN_SITES,
    MOST_EPOCHS = EVENTS + 1
};

struct holding {
    struct amount by_site[RUN_SITES];
    int64_t total;
};

struct owner {
    bool live;
    int id, site, born;
    int64_t size;
};

struct naive {
    struct owner blocks[ADDRESSES + 1], bytes[SPACE];
    int epoch;
    struct holding at_end[MOST_EPOCHS], at_peak[MOST_EPOCHS], run_peak;
    int64_t own_peak[SUBSETS]; /* by the bits of the chosen sites */
    struct owner owners_at_end[MOST_EPOCHS][ADDRESSES + 1 + SPACE];
};

static struct holding hold(const struct naive *naive) {
    struct holding now = {0};
    for (int i = 0; i <= ADDRESSES; i++)
        if (naive->blocks[i].live)
            amount_add(&now.by_site[naive->blocks[i].site],
                       (struct amount){naive->blocks[i].size, 1});
    for (int i = 0; i < SPACE; i++) {
        const struct owner *byte = &naive->bytes[i];
        bool continues = i > 0 && byte[-1].live && byte[-1].id == byte->id;
        if (byte->live)
            amount_add(&now.by_site[byte->site], (struct amount){1, !continues});
    }
    now.total = amounts_sum(now.by_site, RUN_SITES).value;
    return now;
}

static void end_epoch(struct naive *naive) {
    naive->at_end[naive->epoch] = hold(naive);
    memcpy(naive->owners_at_end[naive->epoch], naive->blocks, sizeof naive->blocks);
    memcpy(naive->owners_at_end[naive->epoch] + ADDRESSES + 1, naive->bytes, sizeof naive->bytes);
}

static void replay(struct naive *naive, const struct event *events, int stride) {
    for (int i = 0, snapshots = 0; i < EVENTS; i++) {
        const struct event *event = &events[i];
        bool live = event->kind == EVENT_ALLOCATE || event->kind == EVENT_MAP;
        struct owner owner = {live, i, (int)event->site, naive->epoch, event->size};
        if (event->kind == EVENT_ALLOCATE || event->kind == EVENT_FREE) {
            naive->blocks[event->address] = owner;
        } else if (event->kind == EVENT_MAP || event->kind == EVENT_UNMAP) {
            owner.size = 1;
            for (int64_t at = 0; at < event->size; at++)
                naive->bytes[(int64_t)event->address + at] = owner;
        } else if (event->kind == EVENT_SNAPSHOT && snapshots++ % stride == 0) {
            end_epoch(naive);
            naive->at_peak[++naive->epoch] = hold(naive);
        }
        struct holding now = hold(naive);
        if (now.total >= naive->at_peak[naive->epoch].total)
            naive->at_peak[naive->epoch] = now;
        if (now.total >= naive->run_peak.total)
            naive->run_peak = now;
        for (int subset = 0; subset < SUBSETS; subset++) {
            int64_t held = 0;
            for (int site = 0; site < RUN_SITES; site++)
                held += subset >> site & 1 ? now.by_site[site].value : 0;
            naive->own_peak[subset] = MAX(naive->own_peak[subset], held);
        }
    }
    end_epoch(naive);
}

/* The allocation that makes the release at `index` that of a temporary; or NULL. */
static const struct event *find_temporary(const struct event *events, const uint32_t *threads,
                                          int index, int threshold) {
    const struct event *release = &events[index];
    for (int i = index - 1; i >= 0 && threshold >= 0; i--) {
        if (threads[i] != threads[index] ||
            (events[i].kind != EVENT_ALLOCATE && events[i].kind != EVENT_MAP))
            continue;
        if (events[i].address == release->address &&
            (release->kind == EVENT_FREE || events[i].size == release->size))
            return &events[i];
        threshold--;
    }
    return NULL;
}

static struct event random_event(GRand *random, const struct event *previous) {
    uint64_t address = (uint64_t)g_rand_int_range(random, 1, ADDRESSES + 1);
    uint32_t site = (uint32_t)g_rand_int_range(random, 0, RUN_SITES);
    int64_t size = g_rand_int_range(random, 0, 30);
    int roll = g_rand_int_range(random, 0, 24);
    if (roll < 8)
        return ALLOCATE(address, roll || size % 4 ? size : size << 13, site);
    if (roll < 17)
        return FREE(roll < 11 && previous && previous->address ? previous->address : address);
    if (roll < 20)
        return roll == 17 ? MAP(address, size, site) : UNMAP(address, size / 4);
    return roll == 20 ? THREAD(site % THREADS) : SNAPSHOT;
}

/* Joins allocations and the frees straight after them, as a decoder may. Gives the new count. */
static size_t join_pairs(const struct event *events, struct event *joined) {
    size_t count = 0;
    for (int i = 0; i < EVENTS; i++) {
        if (i && events[i].kind == EVENT_FREE && events[i - 1].kind == EVENT_ALLOCATE &&
            events[i].address == events[i - 1].address && i % 4)
            joined[count - 1].kind = EVENT_TEMPORARY;
        else
            joined[count++] = events[i];
    }
    return count;
}

static struct amount *select_amounts(const struct run *run, const char *metric,
                                     struct range range) {
    return selection_amounts(&(struct selection){
        .profile = &run->profile, .metric = profile_metric(&run->profile, metric), .range = range});
}

static void check_range(const struct run *run, const struct naive *naive, struct range range) {
    bool whole = range.first == 0 && range.last == (size_t)naive->epoch;
    g_autofree struct amount *peak = select_amounts(run, METRIC_PEAK, range);
    g_autofree struct amount *growth = select_amounts(run, METRIC_GROWTH, range);
    g_autofree struct amount *left = select_amounts(run, METRIC_LEAKS, range);
    const struct holding *highest = &naive->at_peak[range.first];
    for (size_t epoch = range.first; epoch <= range.last; epoch++)
        highest = naive->at_peak[epoch].total > highest->total ? &naive->at_peak[epoch] : highest;
    assert_memory_equal(peak, (whole ? &naive->run_peak : highest)->by_site,
                        sizeof highest->by_site);

    for (int i = 0; i < ADDRESSES + 1 + SPACE; i++) {
        const struct owner *owner = &naive->owners_at_end[range.last][i];
        if (owner->live && (size_t)owner->born >= range.first)
            left[owner->site].value -= owner->size;
    }
    for (int site = 0; site < RUN_SITES; site++) {
        assert_int_equal(left[site].value, 0);
        if (range.first > 0)
            amount_add(&growth[site], naive->at_end[range.first - 1].by_site[site]);
    }
    assert_memory_equal(growth, naive->at_end[range.last].by_site, sizeof highest->by_site);
}

/* The peak of one site is exact, and that of several is within the stated uncertainty. */
static void check_own_peak(const struct run *run, const struct naive *naive, int subset) {
    bool sites[RUN_SITES];
    for (int site = 0; site < RUN_SITES; site++)
        sites[site] = subset >> site & 1;
    struct selection selection = {&run->profile, profile_metric(&run->profile, METRIC_PEAK),
                                  ticks_all(&run->profile), .filter = {.sites = sites}};
    g_autofree struct amount *amounts = selection_amounts(&selection);
    int64_t peak = amounts_sum(amounts, RUN_SITES).value,
            above = selection_peak_uncertainty(&selection);
    assert_in_range(naive->own_peak[subset], peak, peak + above);
    for (int site = 0; site < RUN_SITES; site++) {
        assert_true(amounts[site].value >= 0);
        assert_true(!sites[site] || peak >= naive->own_peak[1 << site]);
    }
    if ((subset & (subset - 1)) == 0)
        assert_int_equal(above, 0);
}

static void check_counts(const struct run *run, const struct event *events, int threshold) {
    struct range all = ticks_all(&run->profile);
    struct amount allocated[RUN_SITES] = {0}, temporary[RUN_SITES] = {0};
    uint32_t threads[EVENTS];
    for (int i = 0; i < EVENTS; i++) {
        const struct event *event = &events[i];
        threads[i] = event->kind == EVENT_THREAD ? event->thread : i ? threads[i - 1] : 0;
        if (event->kind == EVENT_ALLOCATE || event->kind == EVENT_MAP)
            amount_add(&allocated[event->site], (struct amount){event->size, 1});
        else if ((event->kind == EVENT_FREE || event->kind == EVENT_UNMAP) &&
                 (event = find_temporary(events, threads, i, threshold)))
            amount_add(&temporary[event->site], (struct amount){event->size, 1});
    }
    g_autofree struct amount *our_allocated = select_amounts(run, METRIC_ALLOCATED, all);
    g_autofree struct amount *our_temporary = select_amounts(run, METRIC_TEMPORARY, all);
    assert_memory_equal(our_allocated, allocated, sizeof allocated);
    assert_memory_equal(our_temporary, temporary, sizeof temporary);
}

static void check_seed(uint32_t seed, int most_snapshots) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct event events[EVENTS];
    int snapshots = 0, stride = 1;
    for (int i = 0; i < EVENTS; i++) {
        events[i] = random_event(random, i ? &events[i - 1] : NULL);
        snapshots += events[i].kind == EVENT_SNAPSHOT;
    }
    while ((snapshots + stride - 1) / stride > most_snapshots)
        stride *= 2;
    g_autofree struct naive *naive = memory_new(struct naive, 1);
    replay(naive, events, stride);

    struct run run;
    struct event joined[EVENTS];
    struct tally_options options = {.most_snapshots = most_snapshots,
                                    .temporary_threshold = seed % 7};
    run_events(&run, &options, joined, join_pairs(events, joined));
    check_counts(&run, events, (int)options.temporary_threshold);
    assert_int_equal(run.profile.ticks.count, naive->epoch + 1);
    assert_int_equal(run.profile.peak_bytes, naive->run_peak.total);
    for (int epoch = 0; epoch <= naive->epoch; epoch++) {
        assert_int_equal(run.profile.ticks.items[epoch].heap_bytes, naive->at_end[epoch].total);
        assert_int_equal(run.profile.ticks.items[epoch].peak_bytes, naive->at_peak[epoch].total);
    }
    check_range(&run, naive, ticks_all(&run.profile));
    check_own_peak(&run, naive, 1 << seed % RUN_SITES);
    check_own_peak(&run, naive, (int)seed % SUBSETS);
    for (int i = 0; i < 10; i++) {
        int first = g_rand_int_range(random, 0, naive->epoch + 1);
        int last = g_rand_int_range(random, first, naive->epoch + 1);
        check_range(&run, naive, (struct range){(size_t)first, (size_t)last});
    }
    profile_free(&run.profile);
}

TEST(every_range_equals_the_naive_replay) {
    for (uint32_t seed = 0; seed < SEEDS; seed++)
        check_seed(seed, 1000);
}

TEST(thinned_runs_equal_a_replay_that_knew_the_stride) {
    for (uint32_t seed = 0; seed < SEEDS; seed++)
        check_seed(seed, 1 + (int)seed % 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_range_equals_the_naive_replay),
        cmocka_unit_test(thinned_runs_equal_a_replay_that_knew_the_stride),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
