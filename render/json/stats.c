#include "render/stats.h"
#include "analysis/views/statistics.h"
#include "base/quantity.h"
#include "render/json.h"

static json_t *histogram_json(const histogram *bins) {
    json_t *list = json_array();
    for (size_t i = 0; i < bins->count; i++)
        json_array_append_new(list, json_pack("{sI sI sI}", "min_bytes",
                                              (json_int_t)bins->items[i].min_bytes, "max_bytes",
                                              (json_int_t)bins->items[i].max_bytes, "count",
                                              (json_int_t)bins->items[i].count));
    return list;
}

static json_t *allocators_json(const struct statistics *statistics) {
    ranking used = {0};
    for (uint32_t i = ALLOCATOR_NONE + 1; i < ALLOCATORS; i++)
        if (statistics->by_allocator[i].count)
            array_push(&used, (struct ranked_name){.id = i, .amount = statistics->by_allocator[i]});
    ranking_sort(&used, true);
    json_t *object = json_object();
    for (size_t i = 0; i < used.count; i++) {
        g_autofree char *name = g_ascii_strup(allocator_names[used.items[i].id], -1);
        json_set_int(object, name, used.items[i].amount.count);
    }
    array_free(&used);
    return object;
}

static json_t *locations_json(const struct catalog *catalog, ranking *list, bool by_count,
                              size_t top) {
    ranking_sort(list, by_count);
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(list->count, top); i++) {
        const struct ranked_name *row = &list->items[i];
        json_t *location = row->id ? json_sprintf("%s:%s:%d", catalog_function(catalog, row->id),
                                                  catalog_file(catalog, row->id),
                                                  catalog->frames.items[row->id].line)
                                   : json_string("<stack trace unavailable>");
        json_array_append_new(
            rows, json_pack("{so sI}", "location", location, by_count ? "count" : "size",
                            (json_int_t)(by_count ? row->amount.count : row->amount.value)));
    }
    return rows;
}

static json_t *modules_json(const struct profile *profile, ranking *list, bool by_count,
                            size_t top) {
    ranking_sort(list, by_count);
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(list->count, top); i++)
        json_array_append_new(
            rows, json_pack("{ss sI sI}", "module", profile_name(profile, list->items[i].id),
                            "num_allocations", (json_int_t)list->items[i].amount.count,
                            "total_bytes", (json_int_t)list->items[i].amount.value));
    return rows;
}

static json_t *time_json(int64_t time_ns) {
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_local(time_ns / NS_PER_SECOND);
    g_autoptr(GDateTime) moment =
        second ? g_date_time_add(second, time_ns % NS_PER_SECOND / 1000) : NULL;
    g_autofree char *text =
        moment ? g_date_time_format(moment, time_ns % NS_PER_SECOND ? "%F %T.%f%:z" : "%F %T%:z")
               : NULL;
    return json_text(text ? text : "");
}

static json_t *metadata_json(const struct profile *profile, json_t *allocations) {
    const struct process *first = profile->processes.items[0];
    const fact_list *facts = first->facts;
    int64_t start_ns = facts_int(facts, FACT_START_NS) - first->offset_ns;
    json_t *object = json_pack("{so so sO si}", "start_time", time_json(start_ns), "end_time",
                               time_json(start_ns + profile_duration_ns(profile)),
                               "total_allocations", allocations, "total_frames", 0);
    json_set_int(object, "peak_memory", profile->peak_bytes);
    json_set_text(object, "command_line", facts_text(facts, FACT_COMMAND));
    json_set_int(object, "pid", first->pid);
    json_set_int(object, "main_thread_id", facts_int(facts, FACT_MAIN_THREAD));
    json_set_text(object, "python_allocator", facts_text(facts, FACT_PYTHON_ALLOCATOR));
    json_set_bool(object, "has_native_traces", facts_int(facts, FACT_NATIVE));
    json_set_bool(object, "trace_python_allocators", facts_int(facts, FACT_PYMALLOC_TRACED));
    json_set_int(object, "file_format", facts_int(facts, FACT_AGGREGATED));
    return object;
}

static json_t *families_json(const int64_t *bytes) {
    json_t *object = json_object();
    for (int family = 0; family < FAMILIES; family++)
        json_set_int(object, allocator_family_names[family], bytes[family]);
    return object;
}

void stats_print_json(struct analysis *analysis, enum grouping grouping, size_t top, FILE *out) {
    const struct profile *profile = &analysis->profile;
    const struct catalog *catalog = &profile->catalog;
    const struct epoch *rss = &profile->ticks.items[profile->rss_peak_tick];
    struct statistics found;
    statistics_gather(&found, analysis, grouping);
    bool known = analysis->selection.metric->is_allocations;
    json_t *allocations = known ? json_integer(found.total.count) : json_null();
    json_t *report = json_pack(
        "{sO so so so}", "total_num_allocations", allocations, "total_bytes_allocated",
        known ? json_integer(found.total.value) : json_null(), "allocation_size_histogram",
        histogram_json(&found.bins), "allocator_type_distribution", allocators_json(&found));
    json_object_set_new(report, "top_allocations_by_size",
                        locations_json(catalog, &found.locations, false, top));
    json_object_set_new(report, "top_allocations_by_count",
                        locations_json(catalog, &found.locations, true, top));
    json_object_set_new(report, "top_modules_by_allocation_size",
                        modules_json(profile, &found.modules, false, top));
    json_object_set_new(report, "top_modules_by_allocation_count",
                        modules_json(profile, &found.modules, true, top));
    json_object_set_new(report, "metadata", metadata_json(profile, allocations));
    json_decref(allocations);
    json_object_update_new(report, json_selection(&analysis->selection, found.total));
    json_object_set_new(report, "bytes_by_allocator", families_json(found.by_family));
    json_object_set_new(report, "peak_bytes_by_allocator", families_json(found.family_at_peak));
    json_set_int(report, "leaked_bytes", profile->leaked_bytes);
    json_set_int(report, "peak_rss_bytes", rss->rss_bytes);
    json_set_seconds(report, "peak_rss_seconds", rss->end_ns);
    json_print(out, report);
    statistics_free(&found);
}
