#include "analysis/select/amounts.h"

#include "analysis/select/peaks.h"

/* Adds the entries of the epochs from key.epoch to `last` that were born within `born`. */
static void add_entries(struct process *process, struct entry_key key, int64_t last,
                        struct range born, struct amount *amounts) {
    struct entry_reader rows = entries_open(&process->entries, key, last);
    while (entries_next(&rows)) {
        for (size_t i = 0; i < rows.count; i++) {
            const struct entry *entry = &rows.items[i];
            if (entry->born >= born.first && entry->born <= born.last)
                amount_add(&amounts[process->first_site + entry->site], entry->amount);
        }
    }
    entries_close(&rows);
}

static void add_rows(struct process *process, struct entry_key key, int64_t last,
                     struct amount *amounts) {
    add_entries(process, key, last, (struct range){0, SIZE_MAX}, amounts);
}

static void add_total(struct process *process, int64_t metric, struct amount *amounts) {
    add_rows(process, (struct entry_key){ENTRY_TOTAL, metric, NO_EPOCH}, 0, amounts);
}

static void add_rise(void *amounts, uint32_t site, struct amount rise) {
    amount_add((struct amount *)amounts + site, rise);
}

void amounts_add_peak(const struct peaks *peaks, size_t index, size_t tick,
                      struct amount *amounts) {
    struct process *process = peaks->selection->profile->processes.items[index];
    int64_t epoch = (int64_t)ticks_epoch(process, tick);
    add_rows(process, (struct entry_key){ENTRY_CHANGE, METRIC_ID_HEAP, 0}, epoch - 1, amounts);
    peaks_visit_rise(peaks, index, epoch, add_rise, amounts);
}

static void add_range(struct process *process, const struct selection *selection, int64_t metric,
                      struct amount *amounts) {
    enum range_rule rule = selection->metric->rule;
    int64_t first = rule == RULE_LEVEL ? 0 : (int64_t)ticks_epoch(process, selection->range.first);
    int64_t end = (int64_t)ticks_epoch(process, selection->range.last + 1);
    if (first == end)
        return;
    if (rule == RULE_SURVIVORS) {
        struct range born = {(size_t)first, (size_t)end - 1};
        add_entries(process, (struct entry_key){ENTRY_LIFETIME, METRIC_ID_HEAP, end},
                    (int64_t)process->epochs.count, born, amounts);
        add_entries(process, (struct entry_key){ENTRY_LIFETIME, METRIC_ID_HEAP, NO_EPOCH}, 0, born,
                    amounts);
    } else {
        int64_t series = selection->metric->timeline == TIMELINE_HEAP ? METRIC_ID_HEAP : metric;
        add_rows(process, (struct entry_key){ENTRY_CHANGE, series, first}, end - 1, amounts);
    }
}

struct amount *selection_amounts(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    const struct filter *filter = &selection->filter;
    struct amount *amounts = memory_new(struct amount, profile->sites.count);
    bool ranged = selection_is_ranged(selection);
    size_t chosen = 0;
    for (size_t i = 0; i < profile->processes.count; i++)
        chosen += filter_has_process(filter, i);
    bool at_a_tick =
        selection->metric->rule == RULE_PEAK && (ranged || chosen > 1 || peaks_are_own(selection));
    struct peaks peaks = {0};
    if (at_a_tick)
        peaks_find(&peaks, selection);
    size_t tick =
        at_a_tick ? peaks_highest(&peaks, ranged ? selection->range : ticks_all(profile)) : 0;
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        int64_t metric = process_metric_id(process, selection->metric);
        if (metric < 0 || !filter_has_process(filter, i) ||
            (at_a_tick && !ticks_alive(process, tick)))
            continue;
        if (at_a_tick && process->traces_heap)
            amounts_add_peak(&peaks, i, tick, amounts);
        else if (ranged)
            add_range(process, selection, metric, amounts);
        else
            add_total(process, metric, amounts);
    }
    peaks_free(&peaks);
    for (size_t site = 0; filter->sites && site < profile->sites.count; site++)
        if (!filter->sites[site])
            amounts[site] = (struct amount){0};
    return amounts;
}

struct amount *amounts_of_run(const struct profile *profile, const char *name) {
    const struct metric *metric = profile_metric(profile, name);
    struct amount *amounts = memory_new(struct amount, profile->sites.count);
    for (size_t i = 0; metric && i < profile->processes.count; i++) {
        int64_t id = process_metric_id(profile->processes.items[i], metric);
        if (id >= 0)
            add_total(profile->processes.items[i], id, amounts);
    }
    return amounts;
}

int64_t *selection_by_tick(const struct profile *profile, const struct metric *metric) {
    int64_t *sums = memory_new(int64_t, profile->ticks.count);
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        struct entry_key key = {ENTRY_CHANGE, process_metric_id(process, metric), 0};
        int64_t last = (int64_t)process->epochs.count - 1;
        struct entry_reader rows = entries_open(&process->entries, key, last);
        while (entries_next(&rows))
            for (size_t entry = 0; entry < rows.count; entry++)
                sums[process->end_ticks.items[CLAMP(rows.epoch, 0, last)]] +=
                    rows.items[entry].amount.value;
        entries_close(&rows);
    }
    for (size_t tick = 1; metric->rule == RULE_LEVEL && tick < profile->ticks.count; tick++)
        sums[tick] += sums[tick - 1];
    return sums;
}

struct amount amounts_sum(const struct amount *amounts, size_t count) {
    struct amount sum = {0};
    for (size_t i = 0; i < count; i++)
        amount_add(&sum, amounts[i]);
    return sum;
}

int64_t selection_peak_uncertainty(const struct selection *selection) {
    if (!peaks_are_own(selection))
        return 0;
    struct peaks peaks;
    peaks_find(&peaks, selection);
    int64_t bound = 0;
    for (size_t tick = selection->range.first; tick <= selection->range.last; tick++)
        bound = MAX(bound, peaks.bound_bytes[tick]);
    peaks_free(&peaks);
    g_autofree struct amount *amounts = selection_amounts(selection);
    return MAX(bound - amounts_sum(amounts, selection->profile->sites.count).value, 0);
}
