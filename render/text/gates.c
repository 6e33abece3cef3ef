#include "render/text/gates.h"

#include "base/quantity.h"
#include "render/doubts.h"

char *gate_sentence(const struct gate *gate) {
    struct quantity limit = quantity_in(gate->unit, gate->limit);
    struct quantity value = quantity_in(gate->unit, gate->value);
    if (gate->value != gate->limit && g_str_equal(limit.text, value.text)) {
        limit = quantity_count(gate->limit);
        value = quantity_count(gate->value);
    }
    g_autofree char *doubt = doubt_of_gate(gate);
    if (gate->outcome == GATE_UNJUDGED && gate->row && gate->doubt.kind == DOUBT_SAMPLED)
        return g_strdup_printf("%s %s: cannot judge %s %s, at %s, as %s (%s lets it pass)",
                               setting_name(gate->setting), limit.text, gate->key, gate->row,
                               value.text, doubt, setting_name(SETTING_ALLOW_INCOMPLETE));
    if (gate->outcome == GATE_UNJUDGED)
        return g_strdup_printf("%s %s: cannot judge, as %s (%s lets it pass)",
                               setting_name(gate->setting), limit.text, doubt,
                               setting_name(SETTING_ALLOW_INCOMPLETE));
    bool failed = gate->outcome == GATE_FAILED;
    g_autofree char *whose = gate->row ? g_strdup_printf(" in %s %s%s", gate->key, gate->row,
                                                         failed ? "" : ", the nearest to the limit")
                                       : g_strdup("");
    return g_strdup_printf("%s %s: %s: %s is %s%s", setting_name(gate->setting), limit.text,
                           failed ? "FAILED" : "passed", gate->subject, value.text, whose);
}
