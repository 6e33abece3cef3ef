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
    const char *key, *row; /* if the value is one row's: "thread", and its name; else NULL */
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

struct gate_row {
    const char *name;           /* borrowed by the gates */
    int64_t value, bound_bytes; /* the bound is the most that the value can have been */
};

/* Holds the total of each row, all of which are from the selection, against one limit. Adds a gate
 * for each row that is above it; if none is, one for the row that comes nearest. */
void gates_add_rows(struct gates *gates, struct gate gate, const struct selection *selection,
                    const struct gate_row *rows, size_t count);
