/* Whether it proves anything that a run lacks a finding which the other run has. */
#pragma once

#include "analysis/leaks/counterparts.h"

/* Each is about the run that lacks the finding. The last three only stand against a fix. */
enum objection {
    OBJECTION_NONE,
    OBJECTION_UNJUDGED,
    OBJECTION_SHORTER,
    OBJECTION_RECORDED_OTHERWISE,
    OBJECTION_NOT_RUN,
    OBJECTION_STILL_RISING,
    OBJECTION_HOLDS_AS_MUCH,
    OBJECTION_SAMPLED,
    OBJECTIONS
};
extern const char *const objection_names[OBJECTIONS];

struct proof {
    enum objection objection;
    int64_t left_bytes; /* at the finding's lines, in the run that lacks it */
};

/* What a line holds. */
struct tally {
    int64_t left_bytes;
    int64_t late_bytes; /* before any shutdown began */
};

struct prover {
    struct matching *matching;
    const struct judged_run *runs;
    ARRAY(int64_t) left_before; /* by the later run's frames: what the baseline left at that line */
    ARRAY(struct tally) before; /* the same, with the lines that grew there */
    ARRAY(bool) has_run;        /* by its functions */
};

void prover_init(struct prover *prover, struct matching *matching,
                 const struct judged_run runs[SIDES], const struct counterparts *counterparts);
void prover_free(struct prover *prover);

/* `side` is the only run that has the finding. */
struct proof prover_weigh(const struct prover *prover, enum side side,
                          const struct counterpart *counterpart);

/* What stands against any claim that the other run lacks something that `side` has. */
enum objection objection_to_run(const struct judged_run runs[SIDES], enum side side);

/* Of the selected range. */
int64_t judged_run_duration_ns(const struct judged_run *run);
