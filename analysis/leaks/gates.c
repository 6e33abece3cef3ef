#include "analysis/leaks/gates.h"

const char *const gate_outcome_names[GATE_OUTCOMES] = {
    [GATE_PASSED] = "passed", [GATE_UNJUDGED] = "unjudged", [GATE_FAILED] = "failed"};

void gates_add(struct gates *gates, struct gate gate, const struct selection *selection,
               enum claim claim) {
    if (gate.limit < 0)
        return;
    int64_t margin;
    if (__builtin_sub_overflow(gate.limit, gate.value, &margin))
        margin = INT64_MAX;
    gate.doubt = doubts_find(
        (struct question){selection, claim, margin, gate.is_change ? gates->baseline : NULL});
    if (!gate.doubt.kind && gates->baseline) {
        gate.doubt = doubts_find((struct question){gates->baseline, CLAIM_BASELINE, margin, NULL});
        gate.doubts_baseline = gate.doubt.kind != DOUBT_NONE;
    }
    gate.outcome = gate.doubt.kind && !gates->allow_doubt ? GATE_UNJUDGED : GATE_PASSED;
    if (gate.value > gate.limit)
        gate.outcome = GATE_FAILED;
    gates->worst = MAX(gates->worst, gate.outcome);
    array_push(&gates->list, gate);
}
