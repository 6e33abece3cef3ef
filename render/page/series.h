/* A page's amounts over time. Ticks are grouped into buckets, and the page's ranges snap to those.
 * Each function puts a series of runs, and returns the reference to it. */
#pragma once

#include "render/page/draft.h"

struct series {
    struct draft *draft;
    const struct profile *profile;
    ARRAY(struct range) buckets; /* of ticks */
    struct run run;
};

/* The selection's range gets to begin and end with a bucket. */
void series_init(struct series *series, struct draft *draft);
void series_free(struct series *series);

size_t series_bucket(const struct series *series, size_t tick);

MUST_CHECK json_t *series_total(struct series *series, const struct amount *by_site);

/* A run for each bucket: what was sampled in it. */
MUST_CHECK json_t *series_samples(struct series *series, const struct metric *metric);

/* Sets a scope's `changes`, `peaks` and `heights`, for the selection's processes. */
void series_heap(struct series *series, const struct selection *selection, json_t *scope);

enum { LIFETIME_PARTS = 6 };

/* A run for each pair of buckets: what was allocated in the first and freed in the second, which
 * is one past the last for what was never freed. Each part of them goes in a list of its own, so
 * that it can be worked out beside the others. */
void series_lifetimes(const struct series *series, size_t part, number_bytes *numbers);
