/* Findings: what grows, gathered by cause, with the lines to change. docs/leaks.md has the rules.
 */
#pragma once

#include "analysis/leaks/leak_lines.h"

/* Why a line is thought to keep a finding's memory. Only a census measures that. */
enum keeping {
    KEEPING_NONE,    /* the place is one that allocates */
    KEEPING_RESIZES, /* it enlarges one block again and again, as storing into a list does */
    KEEPING_CHUNKS,  /* it adds one block for many objects, as storing into a deque does */
    KEEPING_NODES,   /* it adds a node for each object, as storing into a std::map does */
    KEEPING_CENSUS,  /* it allocated the storage of the holder that a census found */
    KEEPINGS
};
extern const char *const keeping_names[KEEPINGS];

struct finding_place {
    uint32_t frame, site;  /* a leak line's frame, and the site there that counts most */
    enum keeping evidence; /* of one that keeps; the rest is of one that allocates */
    uint32_t caller;       /* the user's own frame that calls it at that site; or FRAME_NONE */
    struct amount gained;  /* by the finding's sites at that line, since start-up */
    bool may_refill;       /* its blocks are of the sizes that Python keeps in free lists */
};

typedef ARRAY(struct finding_place) place_array;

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
