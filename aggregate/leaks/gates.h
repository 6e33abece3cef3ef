/* Whether a build may pass. */
#pragma once

#include "aggregate/select/selection.h"

enum gate_outcome { GATE_PASSED, GATE_UNJUDGED, GATE_FAILED, GATE_OUTCOMES };
extern const char *const gate_outcome_names[GATE_OUTCOMES];

struct gate {
    const char *flag, *subject, *unit; /* "--fail-on-peak", "the peak", "bytes" */
    int64_t value, limit;              /* it fails if the value is above the limit */
    const char *doubt;                 /* why staying within the limit proves nothing, or NULL */
    enum gate_outcome outcome;
};

struct gates {
    ARRAY(struct gate) list;
    bool allow_doubt;
    enum gate_outcome worst;
};

/* Does nothing if the limit is negative, which means that the flag was not given. */
void gates_add(struct gates *gates, struct gate gate);

/* The doubt that a capture casts if it is incomplete or lacks the metric; or NULL. */
const char *gates_doubt(const struct selection *selection);
