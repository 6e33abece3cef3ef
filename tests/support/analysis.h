/* An analysis of one file, with nothing selected and no store left beside it. */
#pragma once

#include "aggregate/open.h"
#include "analysis/analysis.h"

/* The analysis must be closed even if this fails. */
static inline bool run_analysis(struct analysis *analysis, const char *path,
                                struct ingest_options ingest) {
    static const struct analysis_options options = {.selection = {.from_ns = -1, .to_ns = -1}};
    struct cache_options cache = {.ingest = ingest, .no_store = true};
    struct error err;
    if (!analysis_init(analysis, &options, &err))
        return false;
    profile_init(&analysis->profile);
    if (!profile_add(&analysis->profile, &(text_array){&path, 1, 1}, &cache, NULL, NULL, &err))
        return false;
    profile_complete(&analysis->profile);
    return analysis_select(analysis, &options, &err);
}
