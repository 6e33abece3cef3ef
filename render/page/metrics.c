/* A page's metrics and timeline. */
#include "base/parallel.h"
#include "render/json.h"
#include "render/page/series.h"
#include "render/wording.h"

static json_t *buckets_json(const struct series *series) {
    json_t *list = json_array();
    for (size_t i = 0; i < series->buckets.count; i++) {
        struct range range = series->buckets.items[i];
        struct epoch most = {0};
        for (size_t tick = range.first; tick <= range.last; tick++) {
            const struct epoch *now = &series->profile->ticks.items[tick];
            most.rss_bytes = MAX(most.rss_bytes, now->rss_bytes);
            most.peak_bytes = MAX(most.peak_bytes, now->peak_bytes);
            most.end_ns = now->end_ns;
        }
        json_array_append_new(list, json_pack("{sI sI sI}", "endNs", (json_int_t)most.end_ns,
                                              "heap", (json_int_t)most.peak_bytes, "rss",
                                              (json_int_t)most.rss_bytes));
    }
    return list;
}

static json_t *rss_json(const struct series *series, const struct process *process) {
    json_t *list = json_array();
    for (size_t i = 0; i < series->buckets.count; i++) {
        struct range ticks = series->buckets.items[i];
        size_t end = ticks.last < process->first_tick ? 0 : ticks_epoch(process, ticks.last) + 1;
        int64_t most = 0;
        for (size_t epoch = ticks_epoch(process, ticks.first);
             epoch < MIN(end, process->epochs.count); epoch++)
            most = MAX(most, process->epochs.items[epoch].rss_bytes);
        json_array_append_new(list, json_integer(most));
    }
    return list;
}

/* Which moment is the peak depends on which processes are added up. `process` is NULL for all. */
static json_t *scope_json(struct series *series, const struct process *process, bool *chosen,
                          const struct amount *known_peak) {
    g_autofree char *label = process ? wording_process(process) : g_strdup("all");
    json_t *scope = json_pack("{so}", "label", json_text(label));
    json_set_int(scope, "firstCensus", series_first_census(series, chosen));
    if (process)
        json_object_set_new(scope, "rss", rss_json(series, process));
    struct selection selection = series->draft->content->analysis->selection;
    selection.metric = profile_metric(series->profile, METRIC_PEAK);
    selection.range = ticks_all(series->profile);
    selection.filter.processes = chosen;
    if (profile_traces_heap(series->profile))
        series_heap(series, &selection, scope);
    if (!selection.metric)
        return scope;
    g_autofree struct amount *peak = known_peak ? NULL : selection_amounts(&selection);
    json_object_set_new(scope, "peak",
                        series_total(series, known_peak ? known_peak : peak, process));
    return scope;
}

static void add_scopes(struct series *series) {
    const struct profile *profile = series->profile;
    const struct content *content = series->draft->content;
    const struct filter *filter = &content->analysis->selection.filter;
    const struct metric *peak = profile_metric(profile, METRIC_PEAK);
    json_object_set_new(series->draft->data, "all",
                        scope_json(series, NULL, filter->processes,
                                   peak ? content->totals[peak - profile->metrics.items] : NULL));
    json_t *processes = json_array();
    size_t count = profile->processes.count;
    g_autofree bool *chosen = memory_new(bool, count);
    for (size_t i = 0; count > 1 && i < count; i++) {
        chosen[i] = true;
        json_array_append_new(processes,
                              series->draft->processes_apart[i]
                                  ? scope_json(series, profile->processes.items[i], chosen, NULL)
                                  : json_null());
        chosen[i] = false;
    }
    json_object_set_new(series->draft->data, "processes", processes);
}

static json_t *metric_json(struct series *series, size_t index) {
    const struct metric *metric = &series->profile->metrics.items[index];
    json_t *object = json_pack("{ss ss ss ss ss ss ss ss ss}", "name", metric->name, "unit",
                               metric->unit, "timeline", timeline_kind_names[metric->timeline],
                               "rule", range_rule_names[metric->rule], "title", metric->title,
                               "heading", metric->heading, "counts", metric->counts, "whole",
                               metric->whole, "ranged", metric->ranged);
    if (profile_is_signed(series->profile, metric))
        json_object_set_new(object, "signed", json_true());
    if (metric->is_unfreed)
        json_object_set_new(object, "unfreed", json_true());
    if (metric->is_by_path)
        json_object_set_new(object, "byPath", json_true());
    if (metric->rule == RULE_PEAK)
        return object; /* its amounts are in the scopes */
    json_object_set_new(object, "total",
                        series_total(series, series->draft->content->totals[index], NULL));
    if (metric->timeline == TIMELINE_SAMPLES)
        json_object_set_new(object, "samples", series_samples(series, metric));
    return object;
}

struct work {
    struct series *series;
    number_bytes lifetimes[LIFETIME_PARTS];
};

enum part {
    PART_VERDICTS,
    PART_RSS,
    PART_SERIES,
    PART_LIFETIMES,
    PARTS = PART_LIFETIMES + LIFETIME_PARTS
};

static void add_series(struct series *series) {
    json_t *metrics = json_array();
    for (size_t i = 0; i < series->profile->metrics.count; i++)
        json_array_append_new(metrics, metric_json(series, i));
    json_object_set_new(series->draft->data, "metrics", metrics);
    add_scopes(series);
}

static void explain_rss(struct content *content) {
    struct selection selection = content->analysis->selection;
    selection.metric = profile_metric(selection.profile, METRIC_PEAK);
    if (selection.metric)
        rss_explain(&content->rss, &selection, true);
}

/* The parts each read much of the store, and share nothing that they change. */
static void work_out_part(void *context, size_t part) {
    struct work *work = context;
    struct series *series = work->series;
    if (part == PART_SERIES)
        add_series(series);
    else if (part == PART_VERDICTS)
        leak_report_explain(&series->draft->content->leaks);
    else if (part == PART_RSS)
        explain_rss(series->draft->content);
    else if (profile_traces_heap(series->profile))
        series_lifetimes(series, part - PART_LIFETIMES, &work->lifetimes[part - PART_LIFETIMES]);
}

void draft_add_metrics(struct draft *draft) {
    const struct selection *selection = &draft->content->analysis->selection;
    struct series series;
    series_init(&series, draft, selection, draft->rows, draft->row_count);
    struct work work = {.series = &series};
    parallel_for(PARTS, work_out_part, &work);
    size_t start = draft->numbers.count;
    for (size_t i = 0; i < LIFETIME_PARTS; i++)
        numbers_append(&draft->numbers, &work.lifetimes[i]);
    json_object_set_new(draft->data, "lifetimes", numbers_since(&draft->numbers, start));
    json_object_set_new(draft->data, "buckets", buckets_json(&series));
    if (selection_is_ranged(selection))
        json_object_set_new(json_object_get(draft->data, "opening"), "range",
                            json_pack("[II]",
                                      (json_int_t)series_bucket(&series, selection->range.first),
                                      (json_int_t)series_bucket(&series, selection->range.last)));
    json_set_int(json_object_get(draft->data, "merged"), "snapshots",
                 series.buckets.count < series.profile->ticks.count
                     ? (int64_t)(series.profile->ticks.count - series.profile->processes.count)
                     : 0);
    series_free(&series);
}
