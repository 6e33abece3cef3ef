/* Did the fix work: what became of each of a baseline's findings, and which findings are new.
 * It is plain data, with every frame in the later run's catalog. docs/comparing.md has the rules.
 */
#pragma once

#include "analysis/leaks/proof.h"

/* In the order in which they are listed. */
enum fate { FATE_NEW, FATE_WORSE, FATE_REMAINS, FATE_BETTER, FATE_UNCONFIRMED, FATE_FIXED, FATES };
extern const char *const fate_names[FATES];

/* One cause in one run. If the run reports it as several findings, the figures are their sums. */
struct cause_side {
    id_array ranks;       /* of those findings; empty if it does not grow there */
    uint32_t frame, kept; /* the first one's likeliest lines, as they were in that run; or none */
    bool kept_by_census;  /* and not only inferred */
    int64_t growth_bytes, bytes_per_second;
    int64_t left_bytes; /* where it does not grow: what the same lines left */
    id_array own_lines; /* if it grows in both runs: the lines that grow only in this one */
};

struct cause {
    enum fate fate;
    enum objection objection; /* why it is FATE_UNCONFIRMED */
    struct cause_side sides[SIDES];
};

/* What the leak lines of one function left. */
struct left_change {
    uint32_t frame;
    int64_t left_bytes[SIDES];
};

struct outcome_run {
    struct doubt doubt;
    int64_t duration_ns, left_bytes;
};

struct outcome {
    ARRAY(struct cause) causes; /* by fate, and then by rank */
    size_t counts[FATES];
    struct outcome_run runs[SIDES];
    /* The largest first. Only if a run cannot be judged, and so only bytes can be compared. */
    ARRAY(struct left_change) left_changes;
    rename_array renames;
};

void outcome_build(struct outcome *outcome, struct matching *matching,
                   const struct judged_run runs[SIDES]);
void outcome_free(struct outcome *outcome);

/* The cause that has a run's finding of that rank. */
const struct cause *outcome_cause(const struct outcome *outcome, enum side side, size_t rank);

/* The later run if the cause grows there, and otherwise the baseline. */
static inline enum side cause_latest(const struct cause *cause) {
    return cause->sides[AFTER].ranks.count ? AFTER : BEFORE;
}

static inline bool outcome_is_judged(const struct outcome *outcome) {
    return !outcome->runs[BEFORE].doubt.kind && !outcome->runs[AFTER].doubt.kind;
}
