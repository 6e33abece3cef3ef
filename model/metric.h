/* A metric gives each site a value and a count. */
#pragma once

#define METRIC_PEAK "peak"
#define METRIC_LEAKS "leaks"
#define METRIC_GROWTH "growth"
#define METRIC_ALLOCATED "allocated"
#define METRIC_TEMPORARY "temporary"
#define METRIC_OBJECTS "objects"
#define METRIC_SAMPLES "samples"
#define METRIC_JIT_SAMPLES "jit-samples" /* those of METRIC_SAMPLES that were in compiled code */

/* The ids of a process's metrics. A format's own metrics follow the heap's. */
enum {
    METRIC_ID_HEAP, /* not a metric: the series that the heap's changes and lifetimes are in */
    METRIC_ID_PEAK,
    METRIC_ID_LEAKS,
    METRIC_ID_ALLOCATED,
    METRIC_ID_TEMPORARY,
    METRIC_ID_FIRST_SAMPLED,
};

enum timeline_kind { TIMELINE_NONE, TIMELINE_HEAP, TIMELINE_SAMPLES, TIMELINE_KINDS };
extern const char *const timeline_kind_names[TIMELINE_KINDS];

struct metric {
    const char *name, *unit;
    enum timeline_kind timeline;
};
