/* Everything that a report is made from: a profile, and the user's choices about it. */
#pragma once

#include "aggregate/open.h"
#include "analysis/select/outline.h"
#include "analysis/select/selection.h"

struct analysis_options {
    struct cache_options cache;
    struct selection_options selection;
    text_array mine, hide;
    bool all_frames, split_threads;
};

/* Its parts point at each other, so it must not be moved. */
struct analysis {
    struct profile profile;
    struct selection selection;
    struct traits traits;
    struct pattern hide;
    struct outline_options outline; /* by line; a report may change a copy */
};

/* What `options` points at must outlive the analysis, which must be closed even if this fails. */
MUST_CHECK bool analysis_open(struct analysis *analysis, const text_array *paths,
                              const struct analysis_options *options,
                              const struct loading_observer *observer, struct error *err);
void analysis_close(struct analysis *analysis);

/* The amounts by site of another metric, under the same range and filter; NULL if there is none. */
MUST_CHECK struct amount *analysis_amounts(const struct analysis *analysis, const char *metric);

/* Makes an outline of the selection, and returns the own amounts of its stacks. */
MUST_CHECK struct amount *analysis_outline(struct analysis *analysis, enum grouping grouping,
                                           struct outline *outline);
