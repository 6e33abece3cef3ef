#include "render/text/gates.h"

#include "base/quantity.h"
#include "render/doubts.h"

static char *doubt_of(const struct gate *gate) {
    g_autofree char *sentence = doubt_sentence(gate->doubt);
    return gate->doubts_baseline ? g_strconcat("in the baseline, ", sentence, NULL)
                                 : g_steal_pointer(&sentence);
}

char *gate_sentence(const struct gate *gate) {
    struct quantity limit = quantity_in(gate->unit, gate->limit);
    struct quantity value = quantity_in(gate->unit, gate->value);
    if (gate->value != gate->limit && g_str_equal(limit.text, value.text)) {
        limit = quantity_count(gate->limit);
        value = quantity_count(gate->value);
    }
    g_autofree char *doubt = doubt_of(gate);
    if (gate->outcome == GATE_UNJUDGED)
        return g_strdup_printf("%s %s: cannot judge, as %s (--allow-incomplete lets it pass)",
                               gate->flag, limit.text, doubt);
    return g_strdup_printf("%s %s: %s: %s is %s", gate->flag, limit.text,
                           gate->outcome == GATE_FAILED ? "FAILED" : "passed", gate->subject,
                           value.text);
}

json_t *gates_json(const struct gates *gates) {
    json_t *list = json_array();
    for (size_t i = 0; i < gates->list.count; i++) {
        const struct gate *gate = &gates->list.items[i];
        g_autofree char *doubt = doubt_of(gate);
        json_array_append_new(list,
                              json_pack("{ss sI sI ss so ss?}", "flag", gate->flag, "limit",
                                        (json_int_t)gate->limit, "value", (json_int_t)gate->value,
                                        "outcome", gate_outcome_names[gate->outcome], "doubt",
                                        doubt ? json_text(doubt) : json_null(), "doubt_kind",
                                        doubt_name(gate->doubt)));
    }
    return list;
}
