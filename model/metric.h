/* A metric gives each site a value and a count. All that differs between metrics is in its row of
 * the table in metric.c. Code asks the row what to do with a metric, and uses a name only to
 * produce one or to fetch one. */
#pragma once

#include "base/names.h"

#define METRIC_PEAK "peak"
#define METRIC_LEAKS "leaks"
#define METRIC_GROWTH "growth"
#define METRIC_ALLOCATED "allocated"
#define METRIC_TEMPORARY "temporary"
#define METRIC_HELD "held"
#define METRIC_OBJECTS "objects"
#define METRIC_SAMPLES "samples"
#define METRIC_JIT_SAMPLES "jit-samples"
#define METRIC_CPU_TIME "cpu-time"
#define METRIC_WALL_TIME "wall-time"
#define METRIC_GO_IN_USE "inuse_space"
#define METRIC_GO_OBJECTS_IN_USE "inuse_objects"
#define METRIC_GO_ALLOCATED "alloc_space" /* since the process began */
#define METRIC_DDTRACE_IN_USE "heap-space"

/* The ids of a process's metrics. A format's own metrics follow the heap's. */
enum {
    METRIC_ID_HEAP, /* not a metric: the series that the heap's changes and lifetimes are in */
    METRIC_ID_PEAK,
    METRIC_ID_LEAKS,
    METRIC_ID_ALLOCATED,
    METRIC_ID_TEMPORARY,
    METRIC_ID_FIRST_SAMPLED,
};

/* Where its entries by epoch are: nowhere, in the heap's series, or in a series of its own. */
enum timeline_kind { TIMELINE_NONE, TIMELINE_HEAP, TIMELINE_SAMPLES, TIMELINE_KINDS };
extern const char *const timeline_kind_names[TIMELINE_KINDS];

/* What a site's amount is for a range of time. */
enum range_rule {
    RULE_SUM,       /* its entries in the range, added up */
    RULE_LEVEL,     /* where it stood at the range's end; entries say how far it moved */
    RULE_PEAK,      /* what it held when the heap was highest in the range */
    RULE_SURVIVORS, /* what it allocated in the range, and had not freed by the range's end */
    RANGE_RULES,
};
extern const char *const range_rule_names[RANGE_RULES];

struct metric {
    const char *name, *unit;
    enum timeline_kind timeline; /* the capture's to say, so the table has none */
    enum range_rule rule;

    bool is_signed;       /* in every profile; profile_is_signed() also asks the files */
    bool is_unfreed;      /* memory that was not freed, so leak suppressions apply */
    bool is_allocations;  /* it counts every allocation, freed or not */
    bool is_restated;     /* each dump of a process has all of it, so only the last one counts */
    bool is_by_path;      /* its stacks are reference paths, of no thread, allocator or label */
    bool is_suggested;    /* shell completion offers it */
    const char *jit_part; /* the metric for the part of it that was in compiled code; or NULL */
    const char *pprof_counts, *pprof_values; /* its sample types; NULL for one under its own name */

    const char *title;   /* on a button: "Total allocated" */
    const char *heading; /* of a column of its values: "Size" */
    const char *counts;  /* what its count counts: "block"; "" if that only repeats the value */
    const char *whole;   /* after a value for the whole run: "left at the end" */
    const char *ranged;  /* after a value, and before "from 1 s to 2 s" */
};

/* The table, which ends with a row that has no name. Its rows leave out what follows from the
 * unit. */
extern const struct metric metric_rows[];

/* The table's row, or an empty one. A file that uses a name with another unit means something else
 * by it. */
const struct metric *metric_row(const char *name, const char *unit);

/* The row with every word filled in. Its texts last as long as `names`. */
struct metric metric_describe(struct names *names, const char *name, const char *unit,
                              enum timeline_kind timeline);

static inline bool metric_has_counts(const struct metric *metric) {
    return *metric->counts;
}

/* Whether it is the heap's net change. Over the whole run, that is also what was left. */
static inline bool metric_is_heap_change(const struct metric *metric) {
    return metric->timeline == TIMELINE_HEAP && metric->rule == RULE_SUM;
}
