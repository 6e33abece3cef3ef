#include "render/diff.h"

#include "analysis/views/biggest.h"
#include "render/wording.h"

enum { MOST_CHAINED_FRAMES = 6 };

id_array diff_order_functions(const struct diff_report *report, bool mine) {
    const struct comparison *comparison = report->comparison;
    id_array order = {0};
    g_autofree struct amount *changes = memory_new(struct amount, comparison->rows.count);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct compared_row *row = &comparison->rows.items[i];
        if (!mine || classify(&report->sides[AFTER]->classifier, row->frame).origin == ORIGIN_MINE)
            changes[i].value = change_of(mine ? row->total : row->own);
    }
    biggest_order(changes, comparison->rows.count, &order);
    return order;
}

struct quantity diff_wording_share(const struct diff_report *report) {
    const struct amount *totals = report->comparison->total;
    struct quantity share = {""};
    if (totals[BEFORE].value)
        g_snprintf(share.text, sizeof share.text, " (%s%s)", change_of(totals) > 0 ? "+" : "",
                   quantity_share(change_of(totals), magnitude(totals[BEFORE].value)).text);
    return share;
}

char *diff_wording_stack(const struct diff_report *report, uint32_t stack) {
    const struct stack *stacks = report->comparison->outline.stacks.items;
    GString *chain = g_string_new(NULL);
    for (int depth = 0; stack && depth < MOST_CHAINED_FRAMES; stack = stacks[stack].parent) {
        g_autofree char *name = wording_short_name(
            catalog_function(&report->sides[AFTER]->profile.catalog, stacks[stack].frame));
        g_string_append_printf(chain, "%s%s", depth++ ? " < " : "", name);
    }
    return g_string_free(g_string_append(chain, stack ? " < ..." : ""), FALSE);
}

char *diff_wording_suppressed(const struct diff_report *report) {
    const struct amount *suppressed = report->comparison->suppressed;
    const char *unit = report->sides[AFTER]->selection.metric->unit;
    if (!comparison_suppresses(report->comparison))
        return NULL;
    return g_strdup_printf(
        "Not counted: %s before and %s after are suppressed; `tracekit leaks` lists the rules.",
        quantity_in(unit, suppressed[BEFORE].value).text,
        quantity_in(unit, suppressed[AFTER].value).text);
}
