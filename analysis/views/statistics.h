/* The figures of `stats`. */
#pragma once

#include "analysis/analysis.h"

enum { HISTOGRAM_BINS = 10 };

struct bin {
    int64_t min_bytes, max_bytes, count;
};

typedef ARRAY(struct bin) histogram;

/* Allocation sizes in memray's bins, for whole processes: sizes are not kept by site. */
void statistics_histogram(const struct profile *profile, const struct filter *filter,
                          histogram *bins);

struct ranked_name {
    uint32_t id;   /* a frame, or the name of a module */
    uint32_t seen; /* how many others were seen before it */
    struct amount amount;
};

typedef ARRAY(struct ranked_name) ranking;

struct statistics {
    struct amount total;
    struct amount by_allocator[ALLOCATORS];
    int64_t by_family[FAMILIES], family_at_peak[FAMILIES];
    histogram bins;
    ranking locations; /* by innermost interpreted frame, or innermost frame if there is none */
    ranking modules;   /* by the innermost module outside the standard library */
};

void statistics_gather(struct statistics *statistics, struct analysis *analysis,
                       enum grouping grouping);
void statistics_free(struct statistics *statistics);

/* Largest first; of equals, the one seen later, as in memray. */
void ranking_sort(ranking *list, bool by_count);
