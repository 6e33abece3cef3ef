#include "analysis/leaks/gates.h"

#include "analysis/leaks/chance.h"
#include "analysis/select/amounts.h"
#include "base/sampling.h"
#include "model/sampled.h"

const char *const gate_outcome_names[GATE_OUTCOMES] = {
    [GATE_PASSED] = "passed", [GATE_UNJUDGED] = "unjudged", [GATE_FAILED] = "failed"};

/* How far the truth may be from a sampled gate's value, on the side of the limit. */
static int64_t sampling_error(const struct gates *gates, const struct gate *gate,
                              const struct question *question) {
    const struct selection *selection = question->selection, *baseline = gates->baseline;
    int64_t period = MAX(profile_sample_bytes(selection->profile),
                         baseline ? profile_sample_bytes(baseline->profile) : 0);
    if (!period)
        return 0;
    int64_t bytes = magnitude(gate->value);
    if (gate->is_change && baseline && baseline->metric) { /* the errors of both totals count */
        g_autofree struct amount *before = selection_amounts(baseline);
        int64_t total = amounts_sum(before, baseline->profile->sites.count).value;
        bytes = MIN(bytes, INT64_MAX / 4) + 2 * CLAMP(total, 0, INT64_MAX / 4);
    }
    if (gate->value > gate->limit) /* growth counts only once it is known to be no noise */
        return question->claim == CLAIM_GROWTH && !gate->limit
                   ? 0
                   : bytes - sampling_least(period, bytes);
    return sampling_most(period, bytes) - bytes +
           (question->claim == CLAIM_GROWTH
                ? chance_unseen_growth(period, selection->profile->leaked_bytes) -
                      sampling_most(period, 0)
                : 0);
}

/* A value above the limit that sampling could explain has this doubt, whatever others it has. */
static struct gate with_sampling_doubt(const struct gates *gates, struct gate gate,
                                       const struct question *question) {
    int64_t error = sampling_error(gates, &gate, question);
    bool is_above = gate.value > gate.limit;
    if (is_above ? gate.value - error < gate.limit
                 : !gate.doubt.kind && gate.value + error > gate.limit) {
        gate.doubt = (struct doubt){DOUBT_SAMPLED, .amount = error};
        gate.doubts_baseline = false;
    }
    return gate;
}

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
    return with_sampling_doubt(gates, gate, &question);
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
    if (gate.value > gate.limit && gate.doubt.kind != DOUBT_SAMPLED &&
        (gates->allow_doubt || !may_be_too_high(&gate, selection)))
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
    if (count == 0 && !gate.doubt.kind)
        gate.doubt.kind = DOUBT_NOTHING_SELECTED;
    size_t before = gates->list.count;
    for (size_t i = 0; i < count; i++) {
        struct gate failed = gate;
        failed.value = rows[i].value;
        failed.row = rows[i].name;
        if (failed.value <= failed.limit)
            continue;
        if (failed.doubt.kind == DOUBT_SAMPLED) /* that was of the nearest row */
            failed.doubt = (struct doubt){0};
        conclude(
            gates,
            with_sampling_doubt(gates, failed, &(struct question){selection, .claim = CLAIM_TOTAL}),
            selection);
    }
    if (gates->list.count == before)
        conclude(gates, gate, selection);
}
