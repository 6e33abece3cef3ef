/* Which findings of two runs have one cause. The rules lean towards saying that two do, since the
 * mistake the other way calls a leak fixed. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/views/matching.h"

struct judged_run {
    const struct analysis *analysis;
    const struct leak_lines *lines;
    const struct findings *findings;
};

/* A finding in the frames of the later run. A line that has gone from there is FRAME_NONE. */
struct counterpart {
    const struct finding *finding;
    uint32_t line, kept;       /* the likeliest to allocate, and to keep */
    uint32_t function, caller; /* of the first; both are functions */
    id_array lines, functions; /* one for each of the finding's leak lines */
    uint32_t cause;            /* the same number in all findings that have one cause */
    bool is_shared;            /* the other run has the cause too */
};

struct counterparts {
    ARRAY(struct counterpart) sides[SIDES]; /* by rank */
    size_t cause_limit;                     /* above every `cause` */
};

void counterparts_find(struct counterparts *counterparts, struct matching *matching,
                       const struct judged_run runs[SIDES]);
void counterparts_free(struct counterparts *counterparts);

bool counterpart_has_line(const struct counterpart *counterpart, uint32_t line);
