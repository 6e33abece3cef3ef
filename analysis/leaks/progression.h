/* Did the fix work: a leak report held against a baseline's, function by function. */
#pragma once

#include "analysis/leaks/suspects.h"

/* A function's suspects in one run, summed. */
struct standing {
    int64_t left_bytes, growth_bytes;
    bool present;
};

struct progression {
    ARRAY(struct standing) before, after; /* by the later run's frames, grouped by function */
    id_array gone;                        /* such frames that grew before, and do not now */
    struct traits *traits;
    struct doubt doubt; /* about the baseline */
};

void progression_build(struct progression *progression, struct analysis *baseline,
                       const struct suppressions *suppressions, const struct suspects *suspects);
void progression_free(struct progression *progression);

/* What a suspect's function did in the baseline. */
struct standing progression_before(const struct progression *progression, uint32_t frame);

/* "new" if it grows and did not, or was not there; "gone" if it grew and does not; else
 * "unchanged". */
const char *progression_word(const struct progression *progression, const struct suspect *suspect);
