/* Whether a build may pass. */
#pragma once

#include "analysis/leaks/doubts.h"
#include "base/setting.h"

enum gate_outcome { GATE_PASSED, GATE_UNJUDGED, GATE_FAILED, GATE_OUTCOMES };
extern const char *const gate_outcome_names[GATE_OUTCOMES];

struct gate {
    enum setting setting;       /* that asked for it */
    const char *subject, *unit; /* "the peak", "bytes" */
    int64_t value, limit;       /* it fails if the value is above the limit */
    bool is_change;             /* the value is the selection's total less the baseline's */
    struct doubt doubt;         /* why staying within the limit proves nothing */
    bool doubts_baseline;       /* the doubt is about the earlier run */
    enum gate_outcome outcome;
};

struct gates {
    ARRAY(struct gate) list;
    const struct selection *baseline; /* or NULL */
    bool allow_doubt;
    enum gate_outcome worst;
};

/* Judges a gate whose value was taken from the selection. Does nothing if the limit is negative,
 * which means that it was not asked for. */
void gates_add(struct gates *gates, struct gate gate, const struct selection *selection,
               enum claim claim);
