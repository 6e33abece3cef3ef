#include "analysis/leaks/gates.h"

const char *const gate_outcome_names[GATE_OUTCOMES] = {
    [GATE_PASSED] = "passed", [GATE_UNJUDGED] = "unjudged", [GATE_FAILED] = "failed"};

static struct gate with_doubt(const struct gates *gates, struct gate gate,
                              struct question question) {
    if (__builtin_sub_overflow(gate.limit, gate.value, &question.margin_bytes))
        question.margin_bytes = INT64_MAX;
    question.subtracted = gate.is_change ? gates->baseline : NULL;
    gate.doubt = doubts_find(question);
    if (!gate.doubt.kind && gates->baseline) {
        gate.doubt = doubts_find((struct question){gates->baseline, CLAIM_BASELINE,
                                                   .margin_bytes = question.margin_bytes});
        gate.doubts_baseline = gate.doubt.kind != DOUBT_NONE;
    }
    return gate;
}

/* What is left when a window ends may be freed before the program does. */
static bool may_be_too_high(const struct gate *gate, const struct selection *selection) {
    for (size_t i = 0;
         gate->setting == SETTING_FAIL_ON_LEAKED && i < selection->profile->processes.count; i++)
        if (filter_has_process(&selection->filter, i) &&
            facts_int(selection->profile->processes.items[i]->facts, FACT_ENDS_EARLY))
            return true;
    return false;
}

static void conclude(struct gates *gates, struct gate gate, const struct selection *selection) {
    gate.outcome = gate.doubt.kind && !gates->allow_doubt ? GATE_UNJUDGED : GATE_PASSED;
    if (gate.value > gate.limit && (gates->allow_doubt || !may_be_too_high(&gate, selection)))
        gate.outcome = GATE_FAILED;
    gates->worst = MAX(gates->worst, gate.outcome);
    array_push(&gates->list, gate);
}

void gates_add(struct gates *gates, struct gate gate, const struct selection *selection,
               enum claim claim) {
    if (gate.limit >= 0)
        conclude(gates, with_doubt(gates, gate, (struct question){selection, .claim = claim}),
                 selection);
}

void gates_add_rows(struct gates *gates, struct gate gate, const struct selection *selection,
                    const struct gate_row *rows, size_t count) {
    if (gate.limit < 0)
        return;
    struct gate_row nearest = {0};
    for (size_t i = 0; i < count; i++)
        if (i == 0 || rows[i].bound_bytes > nearest.bound_bytes)
            nearest = rows[i];
    int64_t uncertainty = nearest.bound_bytes - nearest.value;
    gate.value = nearest.value;
    gate.row = nearest.name;
    gate = with_doubt(gates, gate,
                      (struct question){selection, CLAIM_TOTAL, .peak_uncertainty = &uncertainty});
    size_t before = gates->list.count;
    for (size_t i = 0; i < count; i++) {
        struct gate failed = gate;
        failed.value = rows[i].value;
        failed.row = rows[i].name;
        if (failed.value > failed.limit)
            conclude(gates, failed, selection);
    }
    if (gates->list.count == before)
        conclude(gates, gate, selection);
}
