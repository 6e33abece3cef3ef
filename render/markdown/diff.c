#include "render/diff.h"
#include "analysis/views/biggest.h"
#include "base/quantity.h"
#include "render/markdown/outcome.h"
#include "render/outcome.h"
#include "render/wording.h"

static void add_change(struct markdown *document, const struct diff_report *report,
                       const struct amount sides[SIDES]) {
    markdown_change(document, report->sides[AFTER]->selection.metric->unit, sides[BEFORE].value,
                    sides[AFTER].value);
    markdown_cell(document, comparison_word(sides));
}

static void begin_changes(struct markdown *document, const char *fold, const char *what) {
    markdown_table(document, fold,
                   (const char *[]){">Change", ">Before", ">After", "", what, NULL});
}

static void add_totals(struct markdown *document, const struct diff_report *report) {
    const struct selection *selection = &report->sides[AFTER]->selection;
    markdown_table(document, NULL, (const char *[]){"", ">Total", "Capture", NULL});
    for (int side = BEFORE; side < SIDES; side++) {
        const struct profile *profile = &report->sides[side]->profile;
        g_autofree char *run = wording_run(profile);
        markdown_cell(document, side == BEFORE ? "Before" : "After");
        markdown_cell(
            document,
            quantity_in(selection->metric->unit, report->comparison->total[side].value).text);
        markdown_code(document, profile->processes.items[0]->file);
        markdown_words(document, "(%s)", run);
        markdown_end_row(document);
    }
    g_autofree char *suppressed = diff_wording_suppressed(report);
    if (suppressed)
        markdown_paragraph(document, "%s", suppressed);
}

static void add_functions(struct markdown *document, const struct diff_report *report, bool mine) {
    id_array order = diff_order_functions(report, mine);
    size_t shown = MIN(order.count, report->most_rows);
    const char *own = report->sides[AFTER]->selection.metric->is_by_path
                          ? "Paths, by themselves"
                          : "Functions, by themselves";
    begin_changes(document, mine ? "Your functions, with what they call" : NULL,
                  mine ? "Function" : own);
    for (size_t i = 0; i < shown; i++) {
        const struct compared_row *row = &report->comparison->rows.items[order.items[i]];
        add_change(document, report, mine ? row->total : row->own);
        markdown_frame(document, row->frame);
        markdown_end_row(document);
    }
    markdown_left_out(document, order.count - shown, SETTING_MAX_ROWS);
    array_free(&order);
}

static void add_stacks(struct markdown *document, const struct diff_report *report) {
    const struct comparison *comparison = report->comparison;
    id_array order = {0};
    biggest_order(comparison->change, comparison->outline.stacks.count, &order);
    begin_changes(document, "Stacks", "Innermost first");
    size_t changed = 0;
    for (size_t i = 0; i < order.count; i++) {
        uint32_t stack = order.items[i];
        struct amount sides[] = {comparison->own[BEFORE][stack], comparison->own[AFTER][stack]};
        if (!change_of(sides) || changed++ >= report->most_rows)
            continue;
        g_autofree char *chain = diff_wording_stack(report, stack);
        add_change(document, report, sides);
        markdown_code(document, chain);
        markdown_end_row(document);
    }
    markdown_left_out(document, changed - MIN(changed, report->most_rows), SETTING_MAX_ROWS);
    array_free(&order);
}

static void add_renames(struct markdown *document, const struct diff_report *report) {
    const rename_array *renames = &report->comparison->renames;
    size_t shown = MIN(renames->count, report->most_rows);
    markdown_table(document, "Taken to be renamed or moved",
                   (const char *[]){"Was", "Is now", NULL});
    for (size_t i = 0; i < shown; i++) {
        markdown_frame(document, renames->items[i].was);
        markdown_end_cell(document);
        markdown_frame(document, renames->items[i].frame);
        markdown_end_row(document);
    }
    markdown_left_out(document, renames->count - shown, SETTING_MAX_ROWS);
}

void diff_print_markdown(const struct diff_report *report, FILE *out) {
    struct analysis *after = report->sides[AFTER];
    g_autofree char *what = wording_selection(&after->selection);
    g_autofree char *leaks =
        report->outcome ? outcome_headline(report->outcome, &after->profile.catalog) : g_strdup("");
    g_autofree char *headline = g_strdup_printf(
        "%s%s %s. %s",
        quantity_change(after->selection.metric->unit, change_of(report->comparison->total)).text,
        diff_wording_share(report).text, what, leaks);
    struct markdown document =
        markdown_begin(after, report->sides[BEFORE], report->gates, headline);
    if (report->outcome)
        markdown_outcome(&document, report->outcome, report->most_rows, SETTING_MAX_ROWS);
    add_totals(&document, report);
    add_functions(&document, report, false);
    add_functions(&document, report, true);
    if (!after->selection.metric->is_by_path) /* a path already spells its stack */
        add_stacks(&document, report);
    add_renames(&document, report);
    markdown_finish(&document, out);
}
