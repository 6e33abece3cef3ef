/* A page's amounts over time. Ticks are grouped into buckets, and the page's ranges snap to those.
 * Each function puts a series of runs, and returns the reference to it. */
#pragma once

#include "render/page/draft.h"

struct series {
    struct draft *draft;
    const struct profile *profile;
    const uint32_t *rows; /* by site; NO_ROW leaves it out */
    size_t row_count;
    ARRAY(struct range) buckets; /* of ticks */
    struct run run;
};

/* The selection's range gets to begin and end with a bucket. */
void series_init(struct series *series, struct draft *draft, const struct selection *selection,
                 const uint32_t *rows, size_t row_count);
void series_free(struct series *series);

size_t series_bucket(const struct series *series, size_t tick);

/* The first bucket by whose end one of the chosen processes (NULL: all) has had a census; or -1. */
int64_t series_first_census(const struct series *series, const bool *chosen);

/* Of one process's sites, or with NULL of all. */
MUST_CHECK json_t *series_total(struct series *series, const struct amount *by_site,
                                const struct process *process);

/* A run for each bucket: what was sampled in it. */
MUST_CHECK json_t *series_samples(struct series *series, const struct metric *metric);

/* Sets a scope's `changes`, `peaks` and `heights`, for the selection's processes. */
void series_heap(struct series *series, const struct selection *selection, json_t *scope);

enum { LIFETIME_PARTS = 6 };

/* A run for each pair of buckets: what was allocated in the first and freed in the second, which
 * is one past the last for what was never freed. Each part of them goes in a list of its own, so
 * that it can be worked out beside the others. */
void series_lifetimes(const struct series *series, size_t part, number_bytes *numbers);
