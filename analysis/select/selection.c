#include "analysis/select/selection.h"

#include "analysis/select/peaks.h"
#include "analysis/select/series.h"
#include "base/quantity.h"
#include "base/setting.h"

static bool no_such_metric(const struct profile *profile, const char *name, struct error *err) {
    const struct process *first = profile->processes.items[0];
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < profile->metrics.count; i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "", profile->metrics.items[i].name);
    return error_set(err, "%s: no metric '%s'; %s has %s", first->path, name,
                     facts_int(first->facts, FACT_AGGREGATED) ? "an aggregated capture only" : "it",
                     known->str);
}

static bool parse_snapshots(const struct profile *profile, const char *text, struct range *range,
                            struct error *err) {
    if (profile->processes.count > 1)
        return error_set(err, "%s needs a single capture; use %s and %s",
                         setting_name(SETTING_SNAPSHOTS), setting_name(SETTING_FROM),
                         setting_name(SETTING_TO));
    g_auto(GStrv) ends = g_strsplit(text, ":", -1);
    int64_t first = 0, last = (int64_t)range->last;
    if (g_strv_length(ends) != 2 || (*ends[0] && !quantity_parse_count(ends[0], &first, err)) ||
        (*ends[1] && !quantity_parse_count(ends[1], &last, err)))
        return error_set(err, "%s: '%s' is not a range such as 10:20",
                         setting_name(SETTING_SNAPSHOTS), text);
    if ((size_t)first > range->last)
        return error_set(err, "%s %s: the last one is %zu", setting_name(SETTING_SNAPSHOTS), text,
                         range->last);
    if (first > last)
        return error_set(err, "%s %s: the range ends before it begins",
                         setting_name(SETTING_SNAPSHOTS), text);
    *range = (struct range){(size_t)first, MIN((size_t)last, range->last)};
    return true;
}

static bool parse_times(const struct profile *profile, const struct selection_options *options,
                        struct range *range, struct error *err) {
    if (profile_duration_ns(profile) == 0 && profile->ticks.count > 1)
        return error_set(err, "%s: it does not say how long the run was, so it takes no time range",
                         profile->processes.items[0]->path);
    if (options->from_ns > profile_duration_ns(profile))
        return error_set(err, "%s %s: the run lasted only %s", setting_name(SETTING_FROM),
                         quantity_time(options->from_ns).text,
                         quantity_time(profile_duration_ns(profile)).text);
    if (options->to_ns >= 0 && options->to_ns < options->from_ns)
        return error_set(err, "%s is before %s", setting_name(SETTING_TO),
                         setting_name(SETTING_FROM));
    range->first = ticks_at(profile, options->from_ns);
    if (options->to_ns >= 0)
        range->last = ticks_at(profile, options->to_ns + 1);
    return true;
}

bool selection_build(struct selection *selection, const struct profile *profile,
                     const struct selection_options *options, struct error *err) {
    *selection = (struct selection){.profile = profile, .range = ticks_all(profile)};
    selection->metric = options->metric ? profile_metric(profile, options->metric)
                                        : profile_default_metric(profile);
    for (const char *const *name = options->metric ? NULL : options->preferred; name && *name;
         name++) {
        if (profile_metric(profile, *name)) {
            selection->metric = profile_metric(profile, *name);
            break;
        }
    }
    if (!selection->metric)
        return no_such_metric(profile, options->metric, err);
    bool timed = options->from_ns >= 0 || options->to_ns >= 0;
    if (timed && options->snapshots)
        return error_set(err, "give either %s, or %s and %s", setting_name(SETTING_SNAPSHOTS),
                         setting_name(SETTING_FROM), setting_name(SETTING_TO));
    if ((timed || options->snapshots) && selection->metric->timeline == TIMELINE_NONE)
        return error_set(err, "%s: '%s' is known for the whole run only, so it takes no time range",
                         profile->processes.items[0]->path, selection->metric->name);
    if (options->snapshots && !parse_snapshots(profile, options->snapshots, &selection->range, err))
        return false;
    if (timed && !parse_times(profile, options, &selection->range, err))
        return false;
    return filter_build(&selection->filter, profile, &options->filter, err);
}

void selection_free(struct selection *selection) {
    filter_free(&selection->filter);
}

bool selection_is_ranged(const struct selection *selection) {
    return selection->metric->timeline != TIMELINE_NONE &&
           (selection->range.first > 0 ||
            selection->range.last < ticks_all(selection->profile).last);
}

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

static void add_peak(const struct peaks *peaks, size_t index, size_t tick, struct amount *amounts) {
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
        if (metric < 0 || series_is_replaced(process, selection->metric) ||
            !filter_has_process(filter, i) || (at_a_tick && !ticks_alive(process, tick)))
            continue;
        if (at_a_tick && process->traces_heap)
            add_peak(&peaks, i, tick, amounts);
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
