/* Everything that a report is made from: a profile, and the user's choices about it. */
#pragma once

#include "analysis/select/amounts.h"
#include "analysis/select/outline.h"

struct analysis_options {
    struct selection_options selection;
    text_array mine, hide;
    bool all_frames, split_threads;
};

/* Its parts point at each other, so it must not be moved. */
struct analysis {
    struct profile profile;
    struct selection selection;
    struct classifier classifier;
    struct pattern hide;
    struct outline_options outline; /* by line; a report may change a copy */
};

/* Checks what needs no profile, so that a mistake shows before a long read. The caller then fills
 * the profile and calls analysis_select(). What `options` points at must outlive the analysis,
 * which must be closed even if either fails. */
MUST_CHECK bool analysis_init(struct analysis *analysis, const struct analysis_options *options,
                              struct error *err);
MUST_CHECK bool analysis_select(struct analysis *analysis, const struct analysis_options *options,
                                struct error *err);
void analysis_close(struct analysis *analysis);

/* The amounts by site of another metric, under the same range and filter; NULL if there is none. */
MUST_CHECK struct amount *analysis_amounts(const struct analysis *analysis, const char *metric);

/* For an outline that people read, as against an export: it pools arenas. */
struct outline_options analysis_outline_options(const struct analysis *analysis,
                                                enum grouping grouping);

/* Makes an outline of the selection, and returns the own amounts of its stacks. */
MUST_CHECK struct amount *analysis_outline(struct analysis *analysis, enum grouping grouping,
                                           struct outline *outline);
