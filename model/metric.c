#include "model/metric.h"

#include "base/quantity.h"

const char *const timeline_kind_names[TIMELINE_KINDS] = {
    [TIMELINE_NONE] = "none", [TIMELINE_HEAP] = "heap", [TIMELINE_SAMPLES] = "samples"};

const char *const range_rule_names[RANGE_RULES] = {[RULE_SUM] = "sum",
                                                   [RULE_LEVEL] = "level",
                                                   [RULE_PEAK] = "peak",
                                                   [RULE_SURVIVORS] = "survivors"};

/* clang-format off */
const struct metric metric_rows[] = {
    /* A trace of the heap. Its pprof types have Go's names where they fit, as pprof has switches
     * for those. */
    {METRIC_PEAK, "bytes", .rule = RULE_PEAK, .is_suggested = true,
     .pprof_counts = "peak_objects", .pprof_values = "peak_space",
     .title = "Peak", .counts = "block", .whole = "at the peak"},
    {METRIC_LEAKS, "bytes", .rule = RULE_SURVIVORS, .is_unfreed = true, .is_suggested = true,
     .pprof_counts = "inuse_objects", .pprof_values = "inuse_space",
     .title = "Left at the end", .counts = "block", .whole = "left at the end",
     .ranged = "allocated and not freed"},
    {METRIC_GROWTH, "bytes", .is_signed = true, .is_unfreed = true, .is_suggested = true,
     .pprof_counts = "growth_objects", .pprof_values = "growth_space",
     .title = "Growth", .counts = "block", .whole = "of net growth"},
    {METRIC_ALLOCATED, "bytes", .is_allocations = true, .is_suggested = true,
     .pprof_counts = "alloc_objects", .pprof_values = "alloc_space",
     .title = "Total allocated", .counts = "block", .whole = "allocated in all"},
    {METRIC_TEMPORARY, "bytes", .is_suggested = true,
     .pprof_counts = "temporary_objects", .pprof_values = "temporary_space",
     .title = "Temporary", .counts = "block", .whole = "in temporary allocations"},
    {METRIC_HELD, "bytes", .rule = RULE_LEVEL, .is_by_path = true, .is_suggested = true,
     .pprof_counts = "held_objects", .pprof_values = "held_space",
     .title = "Held", .counts = "block", .whole = "held at the last census",
     .ranged = "held, as last counted,"},
    {METRIC_OBJECTS, "count", .title = "Objects", .whole = "surviving objects"},

    /* Samples of time. */
    {METRIC_SAMPLES, "count", .jit_part = METRIC_JIT_SAMPLES, .title = "Samples"},
    {METRIC_JIT_SAMPLES, "count", .title = "JIT samples", .whole = "samples in JIT code"},
    {METRIC_CPU_TIME, "nanoseconds", .title = "CPU time", .whole = "of CPU time"},
    {METRIC_WALL_TIME, "nanoseconds", .title = "Wall time", .whole = "of wall time"},

    /* Go. */
    {"cpu", "nanoseconds", .title = "CPU time", .whole = "of CPU time"},
    {METRIC_GO_IN_USE, "bytes", .rule = RULE_LEVEL, .is_restated = true,
     .title = "In use", .counts = "object", .whole = "in use"},
    {METRIC_GO_OBJECTS_IN_USE, "count", .rule = RULE_LEVEL, .is_restated = true,
     .title = "Objects in use", .whole = "objects in use"},
    {METRIC_GO_ALLOCATED, "bytes", .is_restated = true,
     .title = "Total allocated", .counts = "object", .whole = "allocated in all"},
    {"alloc_objects", "count", .is_restated = true,
     .title = "Objects allocated", .whole = "objects allocated in all"},
    {"delay", "nanoseconds", .title = "Delay", .counts = "contention"},
    {"contentions", "count", .title = "Contentions"},
    {"goroutine", "count", .rule = RULE_LEVEL, .title = "Goroutines", .whole = "goroutines"},

    /* ddtrace. */
    {METRIC_DDTRACE_IN_USE, "bytes", .rule = RULE_LEVEL, .is_restated = true,
     .title = "In use", .whole = "in use"},
    {"alloc-space", "bytes", .title = "Total allocated", .whole = "allocated in all"},
    {0},
};
/* clang-format on */

const struct metric *metric_row(const char *name, const char *unit) {
    const struct metric *row = metric_rows;
    while (row->name && !(g_str_equal(row->name, name) && g_str_equal(row->unit, unit)))
        row++;
    return row;
}

static const char *given_or(const char *given, const char *otherwise) {
    return given ? given : otherwise;
}

struct metric metric_describe(struct names *names, const char *name, const char *unit,
                              enum timeline_kind timeline) {
    static const char *const headings[] = {
        [QUANTITY_NUMBER] = "Value", [QUANTITY_SIZE] = "Size", [QUANTITY_TIME] = "Time"};
    struct metric metric = *metric_row(name, unit);
    bool is_count = g_str_equal(unit, "count");
    metric.name = names_text(names, names_intern(names, name));
    metric.unit = names_text(names, names_intern(names, unit));
    metric.timeline = timeline;
    metric.title = given_or(metric.title, metric.name);
    metric.heading = given_or(metric.heading, is_count ? "Count" : headings[quantity_kind(unit)]);
    metric.counts = given_or(metric.counts, is_count ? "" : "sample");
    if (!metric.whole)
        metric.whole =
            is_count ? metric.name : names_text(names, names_printf(names, "of %s", name));
    metric.ranged = given_or(metric.ranged, metric.whole);
    return metric;
}
