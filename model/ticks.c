#include "model/ticks.h"

#include "model/limits.h"

struct boundary {
    int64_t time_ns;
    uint32_t process, epoch;
};

static int compare_boundaries(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct boundary *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return ORDER(a->time_ns, b->time_ns);
    return a->process != b->process ? ORDER(a->process, b->process) : ORDER(a->epoch, b->epoch);
}

/* A process that does not say when it began is taken to begin with the first. */
static void align_processes(struct profile *profile) {
    int64_t earliest = LIMIT_TIME_NS;
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        int64_t start_ns = facts_int(process->facts, FACT_START_NS);
        process->offset_ns = start_ns > 0 && start_ns < LIMIT_TIME_NS ? start_ns : 0;
        if (process->offset_ns)
            earliest = MIN(earliest, process->offset_ns);
    }
    for (size_t i = 0; i < profile->processes.count; i++)
        if (profile->processes.items[i]->offset_ns)
            profile->processes.items[i]->offset_ns -= earliest;
}

static void place_epochs(struct profile *profile) {
    ARRAY(struct boundary) boundaries = {0};
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        array_resize(&process->end_ticks, process->epochs.count);
        for (uint32_t epoch = 0; epoch < process->epochs.count; epoch++)
            array_push(&boundaries,
                       (struct boundary){process->offset_ns + process->epochs.items[epoch].end_ns,
                                         i, epoch});
    }
    array_sort(&boundaries, compare_boundaries, NULL);
    array_resize(&profile->ticks, boundaries.count);
    for (size_t tick = 0; tick < boundaries.count; tick++) {
        struct boundary boundary = boundaries.items[tick];
        profile->ticks.items[tick].end_ns = boundary.time_ns;
        profile->processes.items[boundary.process]->end_ticks.items[boundary.epoch] = tick;
    }
    array_free(&boundaries);
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        process->first_tick =
            MIN(ticks_at(profile, process->offset_ns + 1), process->end_ticks.items[0]);
    }
}

/* The most that a process can have held in an epoch. Without allocation events, its peak could
 * have been anywhere. */
static int64_t peak_bound(const struct process *process, size_t epoch) {
    return process->traces_heap ? process->epochs.items[epoch].peak_bytes : process->peak_bytes;
}

/* Notes the steps that a process makes in the ticks' figures, which a running sum then adds up. */
static void add_steps(const struct process *process, struct epoch *steps) {
    size_t first = process->first_tick;
    int64_t heap_before = 0;
    for (size_t i = 0; i < process->epochs.count; i++) {
        const struct epoch *epoch = &process->epochs.items[i];
        size_t last = process->end_ticks.items[i];
        steps[first].peak_bytes += epoch->peak_bytes;
        steps[first].rss_bytes += epoch->rss_bytes;
        steps[last].heap_bytes += epoch->heap_bytes - heap_before;
        first = last + 1;
        steps[first].peak_bytes -= epoch->peak_bytes;
        steps[first].rss_bytes -= epoch->rss_bytes;
        heap_before = epoch->heap_bytes;
    }
    steps[first].heap_bytes -= heap_before;
}

static void sum_processes(struct profile *profile) {
    g_autofree struct epoch *steps = memory_new(struct epoch, profile->ticks.count + 1);
    for (size_t i = 0; i < profile->processes.count; i++) {
        add_steps(profile->processes.items[i], steps);
        profile->leaked_bytes += profile->processes.items[i]->leaked_bytes;
    }
    struct epoch sum = {0};
    for (size_t tick = 0; tick < profile->ticks.count; tick++) {
        sum = (struct epoch){
            profile->ticks.items[tick].end_ns, sum.heap_bytes + steps[tick].heap_bytes,
            sum.peak_bytes + steps[tick].peak_bytes, sum.rss_bytes + steps[tick].rss_bytes};
        profile->ticks.items[tick] = sum;
    }
}

int64_t *ticks_peak_bounds(const struct profile *profile, const bool *chosen) {
    int64_t *sums = memory_new(int64_t, profile->ticks.count + 1);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        size_t first = process->first_tick;
        for (size_t epoch = 0; (!chosen || chosen[i]) && epoch < process->epochs.count; epoch++) {
            sums[first] += peak_bound(process, epoch);
            first = process->end_ticks.items[epoch] + 1;
            sums[first] -= peak_bound(process, epoch);
        }
    }
    for (size_t tick = 1; tick < profile->ticks.count; tick++)
        sums[tick] += sums[tick - 1];
    return sums;
}

size_t ticks_highest(const struct profile *profile, const int64_t *sums, struct range range) {
    const struct epoch *ticks = profile->ticks.items;
    size_t highest = range.first;
    bool sampled_only = !profile_traces_heap(profile);
    for (size_t tick = range.first; tick <= range.last; tick++)
        if (sums[tick] > sums[highest] || (sampled_only && sums[tick] == sums[highest] &&
                                           ticks[tick].peak_bytes > ticks[highest].peak_bytes))
            highest = tick;
    return highest;
}

void ticks_build(struct profile *profile) {
    align_processes(profile);
    place_epochs(profile);
    sum_processes(profile);
    g_autofree int64_t *sums = ticks_peak_bounds(profile, NULL);
    profile->peak_tick = ticks_highest(profile, sums, ticks_all(profile));
    profile->peak_bytes = sums[profile->peak_tick];
    const struct epoch *ticks = profile->ticks.items;
    for (size_t tick = 0; tick < profile->ticks.count; tick++)
        if (ticks[tick].rss_bytes > ticks[profile->rss_peak_tick].rss_bytes)
            profile->rss_peak_tick = tick;
}

size_t ticks_at(const struct profile *profile, int64_t time_ns) {
    size_t low = 0, high = profile->ticks.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (profile->ticks.items[middle].end_ns >= time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

size_t ticks_epoch(const struct process *process, size_t tick) {
    size_t low = 0, high = process->end_ticks.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (process->end_ticks.items[middle] >= tick)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

size_t ticks_censuses_before(const struct process *process, size_t tick) {
    size_t epochs = ticks_epoch(process, tick), count = process->censuses.count;
    while (count && epochs < process->epochs.count &&
           (!epochs ||
            process->censuses.items[count - 1].time_ns > process->epochs.items[epochs - 1].end_ns))
        count--;
    return count;
}
