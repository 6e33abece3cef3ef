/* Finds the store for a path: the file itself, the one cached beside it, or a new one. */
#pragma once

#include "aggregate/ingest.h"

struct cache_options {
    struct ingest_options ingest;
    bool no_store; /* neither read nor leave one beside the capture */
};

/* The store must be closed even if this fails. */
MUST_CHECK bool cache_obtain(const char *path, const struct cache_options *options,
                             struct ingest_progress *progress, struct store *store,
                             struct error *err);
