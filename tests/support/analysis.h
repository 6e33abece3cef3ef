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
    return analysis_init(analysis, &options, &err) &&
           profile_open(&analysis->profile, &(text_array){&path, 1, 1}, &cache, NULL, &err) &&
           analysis_select(analysis, &options, &err);
}
