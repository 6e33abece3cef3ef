/* Finds the store for a path: the file itself, the one cached beside it, or a new one. */
#pragma once

#include "aggregate/ingest.h"
#include "model/profile.h"

struct cache_options {
    struct ingest_options ingest;
    bool no_store;  /* neither read nor leave one beside the capture */
    bool for_query; /* a plain store that is the only input is loaded without its sites */
};

/* The store must be closed even if this fails. */
MUST_CHECK bool cache_obtain(const char *path, const struct cache_options *options,
                             struct ingest_progress *progress, struct store *store,
                             struct error *err);

/* Whether a capture is gone, or is no longer as it was when those facts were read from it. */
bool cache_is_outdated(const char *path, const fact_list *facts);

/* Writes a profile into a plain store that has been created. */
struct store_filler {
    bool (*fill)(void *context, struct store *store, struct error *err);
    void *context;
};

/* Finds a plain store of the profile's processes: the one cached beside the first, if it was made
 * from the same stores, or else a new one. It must be closed even if this fails. */
MUST_CHECK bool cache_obtain_plain(const struct profile *profile,
                                   const struct cache_options *options, struct store_filler filler,
                                   struct store *store, struct error *err);
