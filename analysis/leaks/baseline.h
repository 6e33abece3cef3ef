/* Did the fix work: a leak report held against a baseline's: by finding, and by function. */
#pragma once

#include "analysis/leaks/outcome.h"

/* A function's leak lines in one run, summed. */
struct function_leaks {
    int64_t left_bytes, growth_bytes;
    bool present;
};

struct leak_baseline {
    ARRAY(struct function_leaks) before, after; /* by the later run's frames, grouped by function */
    id_array gone;                              /* such frames that grew before, and do not now */
    struct classifier *classifier;
    struct outcome outcome;
};

/* Adds to the later run's frames those that only the earlier one has. */
void baseline_build(struct leak_baseline *compared, const struct judged_run runs[SIDES]);
void baseline_free(struct leak_baseline *compared);

/* What a leak line's function did in the baseline. */
struct function_leaks baseline_before(const struct leak_baseline *compared, uint32_t frame);

/* "new" if it grows and did not, or was not there; "gone" if it grew and does not; else
 * "unchanged". */
const char *baseline_word(const struct leak_baseline *compared, const struct leak_line *leak_line);
