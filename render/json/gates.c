#include "render/json/gates.h"

#include "render/doubts.h"

json_t *gates_json(const struct gates *gates) {
    json_t *list = json_array();
    for (size_t i = 0; i < gates->list.count; i++) {
        const struct gate *gate = &gates->list.items[i];
        g_autofree char *doubt = doubt_of_gate(gate);
        json_array_append_new(
            list, json_pack("{ss sI sI ss so ss?}", "flag", setting_name(gate->setting), "limit",
                            (json_int_t)gate->limit, "value", (json_int_t)gate->value, "outcome",
                            gate_outcome_names[gate->outcome], "doubt",
                            doubt ? json_text(doubt) : json_null(), "doubt_kind",
                            doubt_name(gate->doubt)));
        if (gate->row)
            json_set_text(json_array_get(list, i), "row", gate->row);
    }
    return list;
}
