/* The one place that decides whether a run can be judged.
 *
 * A doubt is a reason why a low figure proves nothing. To add one: a kind here, a row in the table
 * of doubts.c that finds it, and a row in render/doubts.c that words it. */
#pragma once

#include "analysis/select/selection.h"

/* What is claimed about the selection. Each is a bit, so that a reason can list those it spoils. */
enum claim {
    CLAIM_VERDICTS = 1 << 0, /* no site grows, as far as the run was recorded */
    CLAIM_GROWTH = 1 << 1,   /* the whole run's growth is within a limit */
    CLAIM_TOTAL = 1 << 2,    /* the selection's total is within a limit */
    CLAIM_BASELINE = 1 << 3, /* another run can be measured against this one */
    CLAIM_COVERAGE = 1 << 4, /* the captures cover the program and its workers */
    CLAIM_LOST = 1 << 5,     /* the selection's lost blocks are within a limit */
};

enum doubt_kind {
    DOUBT_NONE,
    DOUBT_NO_METRIC,
    DOUBT_GAP,
    DOUBT_INCOMPLETE,
    DOUBT_UNREAD_WORKERS,
    DOUBT_MISSING_WORKERS,
    DOUBT_LAUNCHER,
    DOUBT_SPAWNED_WORKERS,
    DOUBT_FORKED_WORKERS,
    DOUBT_EMPTY,
    DOUBT_UNMATCHED_FOCUS,
    DOUBT_NOTHING_SELECTED,
    DOUBT_AGGREGATED,
    DOUBT_NO_TIMELINE,
    DOUBT_TOO_SHORT,
    DOUBT_FEW_DUMPS,
    DOUBT_FEW_SNAPSHOTS,
    DOUBT_NO_CENSUS,
    DOUBT_EARLY_CENSUS,
    DOUBT_WINDOW,
    DOUBT_INEXACT_PEAK,
    DOUBT_UNSEEN_MEMORY,
    DOUBT_SAMPLED, /* only gates have it, and it can also keep one from failing */
    DOUBT_KINDS
};

/* It borrows from the selection. */
struct doubt {
    enum doubt_kind kind;
    const struct process *process; /* the one that it is about; NULL for the whole run */
    const char *detail;            /* a pattern, or the file of a frame */
    int64_t amount;                /* a count or a size */
};

struct question {
    const struct selection *selection; /* its metric is NULL if the profile has none that fits */
    enum claim claim;
    int64_t margin_bytes; /* by how much the figure could be too low, and the claim still hold */
    const struct selection *subtracted; /* if the figure is a change: what it is a change from */
    const int64_t *peak_uncertainty;    /* if the caller knows it; else it is the selection's */
};

/* The first reason to doubt the claim; its kind is DOUBT_NONE if there is none. */
struct doubt doubts_find(struct question question);

/* Whether a process has the timeline, within the selection's range, that verdicts need. */
bool doubts_allow_verdicts(const struct selection *selection, const struct process *process);
