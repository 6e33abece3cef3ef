#include "analysis/select/selection.h"

#include "base/quantity.h"
#include "base/setting.h"
#include "model/sampled.h"

static bool no_census(const struct process *process, struct error *err) {
    const char *why = process->ending == ENDING_COMPLETE
                          ? "censuses were turned off, or an older tracekit recorded it"
                          : "it ends before the first, or censuses were turned off";
    size_t next = 0;
    if (!process->traces_heap)
        why = "it is not a trace of the heap";
    else if (!g_str_equal(facts_text(process->facts, FACT_FORMAT), "tracekit"))
        why = "another profiler recorded it";
    for (const char *warning; (warning = facts_next(process->facts, FACT_WARNING, &next));)
        if (g_regex_match_simple("^[0-9,]+ census", warning, 0, 0)) /* skipped, or failed */
            return error_set(err, "%s: it has no census: %s", process->path, warning);
    return error_set(err,
                     "%s: it has no census, so what holds its memory is unknown: %s. "
                     "`tracekit record -- PROGRAM` takes censuses by default",
                     process->path, why);
}

/* Before the first census, what is held is unknown, and not zero. */
static bool check_censuses(const struct selection *selection, const struct profile *profile,
                           struct error *err) {
    for (size_t i = 0; i < profile->processes.count; i++)
        if (filter_has_process(&selection->filter, i) &&
            ticks_censuses_before(profile->processes.items[i], selection->range.last + 1))
            return true;
    return error_set(err,
                     "%s: no census was taken in the selected processes by the end of the "
                     "range; `tracekit info` lists the censuses",
                     profile->processes.items[0]->file);
}

static bool no_such_metric(const struct profile *profile, const char *name, struct error *err) {
    const struct process *first = profile->processes.items[0];
    if (g_strcmp0(name, METRIC_HELD) == 0)
        return no_census(first, err);
    if (g_strcmp0(name, METRIC_TEMPORARY) == 0 && profile_sample_bytes(profile))
        return error_set(
            err, "%s: no metric '%s': a sample does not show whether a block was freed at once",
            first->path, name);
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
                         profile->processes.items[0]->file);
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
                         profile->processes.items[0]->file, selection->metric->name);
    if (options->snapshots && !parse_snapshots(profile, options->snapshots, &selection->range, err))
        return false;
    if (timed && !parse_times(profile, options, &selection->range, err))
        return false;
    const struct filter_options *filter = &options->filter;
    bool by_path = selection->metric->is_by_path;
    if (by_path && filter->threads.count + filter->allocators.count + filter->labels.count)
        return error_set(err, "'%s' is by reference path, which has no thread, allocator or label",
                         selection->metric->name);
    return filter_build(&selection->filter, profile, filter, by_path, err) &&
           (!by_path || check_censuses(selection, profile, err));
}

void selection_free(struct selection *selection) {
    filter_free(&selection->filter);
}

bool selection_is_ranged(const struct selection *selection) {
    return selection->metric->timeline != TIMELINE_NONE &&
           (selection->range.first > 0 ||
            selection->range.last < ticks_all(selection->profile).last);
}
