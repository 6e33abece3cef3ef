#include "analysis/leaks/resident.h"

#include "analysis/leaks/growth.h"
#include "analysis/select/amounts.h"

enum {
    /* Healthy programs creep by less, as code is paged in and the allocator's pages fill. */
    LEAST_UNSEEN_BYTES = 2 << 20,
    /* A recorder's buffer is resident in the program as it fills; memray's is of this size. */
    RECORDER_BUFFER_BYTES = 16 << 20,
    /* About what memray writes for an allocation or a free. */
    RECORDER_BYTES_PER_EVENT = 8,
    /* Headers and padding make small blocks take up to so many times their size. */
    MOST_BLOCK_INFLATION = 2,
    /* Idle epochs drop out only if 1/N of all are busy: steady work can look idle, and the warm-up
     * would be all that is left. */
    BUSY_SHARE = 2,
};

static int64_t rss_of(const struct epoch *epoch) {
    return resident_plausible(epoch->rss_bytes);
}

static int64_t overhead_of(const struct epoch *epoch) {
    return rss_of(epoch) - resident_plausible(epoch->heap_bytes);
}

/* The epochs with an RSS, less the idle ones if enough are busy. */
static epoch_array sampled_epochs(const struct process *process, struct range ticks) {
    epoch_array all = {0}, busy = {0};
    size_t end = ticks_epoch(process, ticks.last + 1);
    for (size_t i = ticks_epoch(process, ticks.first); i < end; i++) {
        const struct epoch *epoch = &process->epochs.items[i];
        if (epoch->rss_bytes <= 0)
            continue;
        if (!all.count || epoch->rss_bytes != array_last(&all).rss_bytes ||
            epoch->heap_bytes != array_last(&all).heap_bytes ||
            epoch->peak_bytes > epoch->heap_bytes)
            array_push(&busy, *epoch);
        array_push(&all, *epoch);
    }
    bool drops_idle = busy.count >= MAX(all.count / BUSY_SHARE, CURVE_LEAST_EPOCHS);
    epoch_array unused = drops_idle ? all : busy;
    array_free(&unused);
    return drops_idle ? busy : all;
}

/* The growth of a figure by the rule for sites; 0 if it is not growing. */
static int64_t growth_of(const epoch_array *epochs, int64_t (*figure)(const struct epoch *)) {
    struct point points[CURVE_POINTS];
    int64_t end_ns[CURVE_POINTS], least = INT64_MAX;
    for (size_t i = 0; i < epochs->count; i++)
        least = MIN(least, figure(&epochs->items[i]));
    size_t length = MIN(epochs->count, CURVE_POINTS);
    for (size_t at = 0; at < length; at++) {
        struct point point = {.low = INT64_MAX};
        for (size_t i = at * epochs->count / length; i < (at + 1) * epochs->count / length; i++) {
            int64_t value = figure(&epochs->items[i]) - least;
            point.low = point.blocks = MIN(point.low, value);
            point.high = MAX(point.high, value);
            end_ns[at] = epochs->items[i].end_ns;
        }
        points[at] = point;
    }
    return growth_judge(points, end_ns, length).growth_bytes;
}

/* What the process held at that time, but for mappings: an allocator that the recorder cannot see
 * into takes its arenas as those. */
static int64_t block_bytes_at(const struct profile *profile, size_t index, int64_t time_ns) {
    const struct process *process = profile->processes.items[index];
    g_autofree bool *chosen = memory_new(bool, profile->processes.count);
    chosen[index] = true;
    size_t tick = ticks_at(profile, process->offset_ns + time_ns);
    struct selection peak = {.profile = profile,
                             .metric = profile_metric(profile, METRIC_PEAK),
                             .range = {tick, tick},
                             .filter.processes = chosen};
    if (!peak.metric)
        return 0;
    g_autofree struct amount *amounts = selection_amounts(&peak);
    struct amount sum = {0};
    for (uint32_t site = process->first_site; site < process->first_site + process->site_count;
         site++)
        if (profile_context(profile, site)->allocator != ALLOCATOR_MMAP)
            amount_add(&sum, amounts[site]);
    return sum.value;
}

static int64_t count_events(const struct process *process) {
    return resident_plausible(facts_int(process->facts, FACT_ALLOCATIONS)) +
           resident_plausible(facts_int(process->facts, FACT_FREES));
}

static int64_t recorder_bytes(const struct process *process, int64_t events) {
    return LEAST_UNSEEN_BYTES +
           resident_plausible(facts_int(process->facts, FACT_RECORDER_TABLE_BYTES)) +
           MIN(events, RECORDER_BUFFER_BYTES / RECORDER_BYTES_PER_EVENT) * RECORDER_BYTES_PER_EVENT;
}

int64_t resident_recorder_bytes(const struct process *process) {
    return recorder_bytes(process, count_events(process));
}

static int64_t unseen_growth(const struct profile *profile, size_t index,
                             const epoch_array *epochs) {
    const struct process *process = profile->processes.items[index];
    int64_t noise = recorder_bytes(process, count_events(process) / 2); /* in the second half */
    int64_t of_rss = growth_of(epochs, rss_of), of_overhead = growth_of(epochs, overhead_of);
    if (MIN(of_rss, of_overhead) < noise ||
        of_overhead <= of_rss * (MOST_BLOCK_INFLATION - 1) / MOST_BLOCK_INFLATION)
        return 0;
    const struct epoch *first = epochs->items, *highest = first;
    for (const struct epoch *epoch = first; epoch < first + epochs->count; epoch++)
        highest = rss_of(epoch) > rss_of(highest) ? epoch : highest;
    /* A block or a mapped file that came early becomes resident only as it is touched. */
    int64_t touchable = resident_plausible(block_bytes_at(profile, index, highest->end_ns)) +
                        resident_plausible(facts_int(process->facts, FACT_LARGEST_FILE_MAPPING));
    if (rss_of(highest) - rss_of(first) - noise < touchable)
        return 0;
    return MAX(of_overhead, overhead_of(highest) - overhead_of(first));
}

int64_t resident_unseen_growth(const struct selection *selection, size_t process) {
    const struct profile *profile = selection->profile;
    epoch_array epochs = sampled_epochs(profile->processes.items[process], selection->range);
    int64_t unseen =
        epochs.count >= CURVE_LEAST_EPOCHS ? unseen_growth(profile, process, &epochs) : 0;
    array_free(&epochs);
    return unseen;
}
