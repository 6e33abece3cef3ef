/* From the paths that a user gave to a profile. Captures without a store are read in parallel. */
#pragma once

#include "aggregate/cache.h"
#include "model/profile.h"

struct loading {
    enum ingest_stage stage;         /* the earliest that any capture is at */
    int64_t read_bytes, total_bytes; /* the total is 0 if it is unknown */
    int64_t elapsed_ns;
};

/* Called on the caller's thread about ten times a second, while there is something to wait for. */
struct loading_observer {
    void (*show)(void *context, const struct loading *loading); /* or NULL */
    void *context;
    const atomic_bool *cancelled; /* or NULL. It cuts captures short, so keep no store of them */
};

/* Decides by a capture's facts whether it joins the profile. */
struct admission {
    bool (*admits)(void *context, const char *path, const fact_list *facts);
    void *context;
};

/* A profile is opened by profile_init(), any number of additions, and profile_complete().
 * `observer` and `admission` may be NULL. The profile must be freed even if this fails. */
MUST_CHECK bool profile_add(struct profile *profile, const text_array *paths,
                            const struct cache_options *options,
                            const struct loading_observer *observer,
                            const struct admission *admission, struct error *err);
void profile_complete(struct profile *profile);
