#include "aggregate/leaks/gates.h"

const char *const gate_outcome_names[GATE_OUTCOMES] = {
    [GATE_PASSED] = "passed", [GATE_UNJUDGED] = "unjudged", [GATE_FAILED] = "failed"};

void gates_add(struct gates *gates, struct gate gate) {
    if (gate.limit < 0)
        return;
    gate.outcome = gate.doubt && !gates->allow_doubt ? GATE_UNJUDGED : GATE_PASSED;
    if (gate.value > gate.limit)
        gate.outcome = GATE_FAILED;
    gates->worst = MAX(gates->worst, gate.outcome);
    array_push(&gates->list, gate);
}

const char *gates_doubt(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    for (size_t i = 0; i < profile->processes.count; i++)
        if (selection_lacks(selection, i))
            return "a capture lacks the metric";
    return profile_ending(profile) == ENDING_COMPLETE ? NULL : "a capture is incomplete";
}
