#include "render/text/gates.h"

#include "base/quantity.h"

char *gate_sentence(const struct gate *gate) {
    struct quantity limit = quantity_in(gate->unit, gate->limit);
    struct quantity value = quantity_in(gate->unit, gate->value);
    if (gate->value != gate->limit && g_str_equal(limit.text, value.text)) {
        limit = quantity_count(gate->limit);
        value = quantity_count(gate->value);
    }
    if (gate->outcome == GATE_UNJUDGED)
        return g_strdup_printf("%s %s: cannot judge, as %s; --allow-incomplete lets it pass",
                               gate->flag, limit.text, gate->doubt);
    return g_strdup_printf("%s %s: %s: %s is %s", gate->flag, limit.text,
                           gate->outcome == GATE_FAILED ? "FAILED" : "passed", gate->subject,
                           value.text);
}

json_t *gates_json(const struct gates *gates) {
    json_t *list = json_array();
    for (size_t i = 0; i < gates->list.count; i++) {
        const struct gate *gate = &gates->list.items[i];
        json_array_append_new(
            list, json_pack("{ss sI sI ss ss?}", "flag", gate->flag, "limit",
                            (json_int_t)gate->limit, "value", (json_int_t)gate->value, "outcome",
                            gate_outcome_names[gate->outcome], "doubt", gate->doubt));
    }
    return list;
}
