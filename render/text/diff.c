#include "render/diff.h"

#include "analysis/views/biggest.h"
#include "base/quantity.h"
#include "base/setting.h"
#include "render/text/outcome.h"
#include "render/wording.h"

enum { MOST_STACKS = 5 };

static void print_change(struct printer *printer, const char *unit,
                         const struct amount sides[SIDES]) {
    printer_put(printer, change_of(sides) > 0 ? INK_ALERT : INK_GOOD, "%10s",
                quantity_change(unit, change_of(sides)).text);
    printer_put(printer, INK_PLAIN, " %9s %9s  %-6s ", quantity_in(unit, sides[BEFORE].value).text,
                quantity_in(unit, sides[AFTER].value).text, comparison_word(sides));
}

static void print_columns(struct printer *printer, const char *what) {
    printer_end_line(printer);
    printer_put(printer, INK_DIM, "%10s %9s %9s  %-6s %s", "CHANGE", "BEFORE", "AFTER", "", what);
    printer_end_line(printer);
}

static void print_functions(const struct diff_report *report, struct printer *printer, bool mine) {
    struct classifier *classifier = &report->sides[AFTER]->classifier;
    const struct comparison *comparison = report->comparison;
    id_array order = diff_order_functions(report, mine);
    const char *own = report->sides[AFTER]->selection.metric->is_by_path
                          ? "PATHS, BY THEMSELVES"
                          : "FUNCTIONS, BY THEMSELVES";
    if (order.count)
        print_columns(printer, mine ? "YOUR FUNCTIONS, WITH WHAT THEY CALL" : own);
    for (size_t i = 0; i < MIN(order.count, report->most_rows); i++) {
        const struct compared_row *row = &comparison->rows.items[order.items[i]];
        print_change(printer, report->sides[AFTER]->selection.metric->unit,
                     mine ? row->total : row->own);
        printer_label(printer, classifier, row->frame, 0);
        printer_end_line(printer);
    }
    if (order.count > report->most_rows)
        printer_paragraph(printer, INK_DIM, "%*s%s smaller (%s N)", 39, "",
                          quantity_count((int64_t)(order.count - report->most_rows)).text,
                          setting_name(SETTING_MAX_ROWS));
    array_free(&order);
}

static void print_stacks(const struct diff_report *report, struct printer *printer) {
    const struct comparison *comparison = report->comparison;
    id_array order = {0};
    biggest_order(comparison->change, comparison->outline.stacks.count, &order);
    for (size_t i = 0; i < MIN(order.count, MOST_STACKS); i++) {
        uint32_t stack = order.items[i];
        struct amount sides[] = {comparison->own[BEFORE][stack], comparison->own[AFTER][stack]};
        if (!change_of(sides))
            break;
        if (i == 0)
            print_columns(printer, "STACKS, INNERMOST FIRST");
        g_autofree char *chain = diff_wording_stack(report, stack);
        print_change(printer, report->sides[AFTER]->selection.metric->unit, sides);
        printer_paragraph(printer, INK_PLAIN, "%s", chain);
    }
    array_free(&order);
}

static void print_renames(const struct diff_report *report, struct printer *printer) {
    const rename_array *renames = &report->comparison->renames;
    struct classifier *classifier = &report->sides[AFTER]->classifier;
    if (!renames->count)
        return;
    printer_end_line(printer);
    printer_paragraph(printer, INK_DIM, "TAKEN TO BE RENAMED OR MOVED");
    for (size_t i = 0; i < MIN(renames->count, report->most_rows); i++) {
        printer_put(printer, INK_PLAIN, "   ");
        printer_label(printer, classifier, renames->items[i].was, printer->width / 2);
        printer_put(printer, INK_PLAIN, "  is now  ");
        printer_label(printer, classifier, renames->items[i].frame, 0);
        printer_end_line(printer);
    }
    if (renames->count > report->most_rows)
        printer_paragraph(printer, INK_DIM, "   %s more (%s N)",
                          quantity_count((int64_t)(renames->count - report->most_rows)).text,
                          setting_name(SETTING_MAX_ROWS));
}

void diff_print_text(const struct diff_report *report, FILE *out) {
    const struct selection *selection = &report->sides[AFTER]->selection;
    const char *unit = selection->metric->unit;
    struct printer printer = printer_for(out);
    if (report->outcome)
        outcome_print(&printer, report->outcome, &report->sides[AFTER]->classifier,
                      report->most_rows);
    struct amount totals[SIDES];
    for (int side = BEFORE; side < SIDES; side++) {
        const struct profile *profile = &report->sides[side]->profile;
        g_autofree char *run = wording_run(profile), *what = wording_selection(selection);
        totals[side] = report->comparison->total[side];
        printer_put(&printer, INK_DIM, "%-8s", side == BEFORE ? "Before" : "After");
        printer_paragraph(&printer, INK_PLAIN, "%s %s in %s (%s)",
                          quantity_in(unit, totals[side].value).text, what,
                          profile->processes.items[0]->file, run);
    }
    printer_put(&printer, INK_DIM, "%-8s", "Change");
    printer_put(&printer, INK_BOLD, "%s", quantity_change(unit, change_of(totals)).text);
    printer_put(&printer, INK_PLAIN, "%s", diff_wording_share(report).text);
    printer_end_line(&printer);
    g_autofree char *suppressed = diff_wording_suppressed(report);
    if (suppressed)
        printer_paragraph(&printer, INK_DIM, "%s", suppressed);
    print_functions(report, &printer, false);
    print_functions(report, &printer, true);
    if (!selection->metric->is_by_path) /* a path already spells its stack */
        print_stacks(report, &printer);
    print_renames(report, &printer);
}
