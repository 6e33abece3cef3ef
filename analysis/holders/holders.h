/* The tree of reference paths: what each holds at one census, and how that grew since the first. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/holders/rise.h"

/* A part of what a path holds itself: its blocks of one type, or from one line. */
struct holder_share {
    uint32_t holder, key; /* the key is a name, or a frame */
    struct amount amount;
};

typedef ARRAY(struct holder_share) holder_shares;

struct holder {
    struct amount own, total, first; /* the last two with all that is held through it */
    int64_t rising_bytes;            /* the growth of it, or of paths below it, that goes on */
    int64_t start_up_bytes;          /* of the total, those that Python's start or an import made */
    uint32_t flags;                  /* enum path_flag */
    bool is_rising;                  /* its total, in some process */
    bool is_start_up;                /* it is, or is below, a root with little else */
    size_t first_type, type_count, first_line, line_count;
};

/* The censuses that stand for a process. */
struct holders_process {
    const struct process *process;
    struct census_span span;
    bool ends_early; /* the program then let go of what had grown, so later censuses are left out */
};

struct holders {
    struct analysis *analysis;
    struct outline outline;       /* its stacks are the paths, of all processes together */
    ARRAY(struct holder) by_path; /* STACK_EMPTY has the sums */
    id_array ranked;            /* what rises, then the largest; a path is before those below it */
    holder_shares types, lines; /* by path, and then the largest first */
    ARRAY(struct holders_process) processes;
};

/* The analysis must have the metric `held` selected. With `to_the_end`, no process ends early. */
void holders_build(struct holders *holders, struct analysis *analysis, bool to_the_end);
void holders_free(struct holders *holders);

static inline int64_t holder_growth(const struct holder *holder) {
    return holder->total.value - holder->first.value;
}

/* The most that any process has to compare. */
size_t holders_most_censuses(const struct holders *holders);

MUST_CHECK char *holders_path(const struct holders *holders, uint32_t path);
