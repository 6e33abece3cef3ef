/* One selection of two runs, on one tree of functions. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/leaks/suppressions.h"
#include "analysis/views/functions.h"
#include "analysis/views/matching.h"

struct compared_row {
    uint32_t frame;
    struct amount own[SIDES], total[SIDES];
};

struct comparison {
    struct outline outline;             /* of the run after; it has the baseline's stacks too */
    struct amount *own[SIDES], *change; /* by stack */
    struct amount total[SIDES];
    struct amount suppressed[SIDES]; /* not part of anything else here */
    ARRAY(struct compared_row) rows; /* those that changed: by own change, then by total change */
    ARRAY(struct compared_row) recounted; /* those of which only a count changed */
    rename_array renames;
};

/* The two selections must be of the same metric. Leaks and growth leave out what the leak report
 * does: the stacks that the given rules (or NULL) or the later run's own match. One set of rules
 * serves both sides, so a new rule hides no rise. */
void comparison_build(struct comparison *comparison, struct analysis *before,
                      struct analysis *after, const struct suppressions *given);
void comparison_free(struct comparison *comparison);

/* For a caller that adds up amounts itself: a comparison with only its outline, and then each
 * site's stack in that, the later run's first. A site that is filtered out gets STACK_EMPTY. */
void comparison_begin(struct comparison *comparison, struct analysis *after);
MUST_CHECK uint32_t *comparison_place_sites(struct comparison *comparison, enum side side,
                                            struct analysis *analysis);

static inline int64_t count_change_of(const struct amount sides[SIDES]) {
    return sides[AFTER].count - sides[BEFORE].count;
}

static inline int64_t change_of(const struct amount sides[SIDES]) {
    return sides[AFTER].value - sides[BEFORE].value;
}

static inline bool comparison_suppresses(const struct comparison *comparison) {
    return comparison->suppressed[BEFORE].value || comparison->suppressed[AFTER].value;
}

/* "new", "gone", "grew", "shrank" or "unchanged". */
const char *comparison_word(const struct amount sides[SIDES]);
