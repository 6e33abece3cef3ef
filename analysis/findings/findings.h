/* Findings: what grows, gathered by cause, with the lines to change. docs/findings.md has the
 * rules.
 */
#pragma once

#include "analysis/findings/holder.h"
#include "analysis/findings/places.h"
#include "analysis/leaks/leak_lines.h"

/* A process in which the finding grows. */
struct finding_share {
    uint32_t process;
    int64_t left_bytes, growth_bytes;
};

struct finding {
    struct judgement judgement; /* always growing; its figures are sums over the processes */
    struct amount left;
    int64_t gained_bytes, arena_bytes; /* since start-up; and the part in pymalloc's arenas */
    int64_t most, spark[SPARK_POINTS];
    place_array allocated_at, kept_at; /* the likeliest first; either may be empty */
    struct holder holder;              /* in the first process whose censuses show one */
    uint32_t caller;                   /* of the first allocating line; or FRAME_NONE */
    uint32_t site;                     /* of that line: the one that gained most */
    id_array lines;                    /* the ranks of its growing leak lines, the largest first */
    ARRAY(struct finding_share) shares;
    bool only_arenas; /* its objects are all in those arenas, so `allocated_at` is empty */
};

struct findings {
    ARRAY(struct finding) ranked; /* by growth. Every growing leak line is in at least one */
    uint32_t *by_site;            /* an index into `ranked`, or NO_GROUP; NULL if there are none */
};

/* The leak lines must have been judged. */
void findings_build(struct findings *findings, const struct leak_lines *leak_lines,
                    struct analysis *analysis);
void findings_free(struct findings *findings);

/* The frame that a finding goes by: its first allocating line, or else its first leak line's. */
uint32_t finding_frame(const struct finding *finding, const struct leak_lines *leak_lines);

/* Whether that leak line's frame is in any finding's `kept_at`. */
bool findings_name_as_keeper(const struct findings *findings, uint32_t frame);
