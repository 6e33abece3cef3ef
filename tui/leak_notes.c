#include "tui/leak_notes.h"

#include "render/card.h"
#include "render/outcome.h"
#include "render/wording.h"
#include "tui/notes.h"

enum { LABEL_WIDTH = 17 };

static void add_card_row(struct app *app, const struct card_row *row) {
    if (row->style == CARD_NOTE || row->style == CARD_PATH) {
        sheet_add_wrapped(&app->detail, row->style == CARD_PATH ? STYLE_UP : STYLE_PLAIN,
                          row->label, LABEL_WIDTH, row->text);
        return;
    }
    g_autofree char *before = row->style == CARD_GAIN
                                  ? g_strdup_printf("%-*s%-9s ", LABEL_WIDTH, row->label, row->text)
                                  : g_strdup_printf("%-*s", LABEL_WIDTH, row->label);
    notes_add_label(app, before, row->frame, "");
    if (row->style == CARD_PLACE)
        notes_add_statement(app, row->frame, LABEL_WIDTH + 2);
}

static void add_cause(struct app *app, const struct cause *cause) {
    const struct outcome *outcome = &model_leaks(&app->model)->compared.outcome;
    g_autofree char *figures = outcome_figures(cause);
    g_autofree char *objection = outcome_objection(outcome, cause);
    sheet_add_wrapped(&app->detail, STYLE_PLAIN, fate_names[cause->fate], LABEL_WIDTH, figures);
    if (objection)
        sheet_add_wrapped(&app->detail, STYLE_PLAIN, "", LABEL_WIDTH, objection);
}

static void add_finding(struct app *app, const struct leak_row *row) {
    const struct leak_report *report = model_leaks(&app->model);
    const struct finding *finding = leak_row_finding(row, report);
    struct card card = card_of(
        report, finding, (struct card_options){.all = app->lists_all, .unicode = app->is_unicode});
    g_autofree char *curve = wording_spark(finding->spark, LABEL_WIDTH - 1, app->is_unicode);
    g_autofree char *lead = g_strconcat(curve, " ", NULL);
    sheet_add_wrapped(&app->detail, STYLE_PLAIN, lead, LABEL_WIDTH, card.figures);
    if (report->baseline)
        add_cause(app, outcome_cause(&report->compared.outcome, AFTER, row->index));
    for (size_t i = 0; i < card.rows.count; i++)
        add_card_row(app, &card.rows.items[i]);
    card_free(&card);
}

static void add_former(struct app *app, const struct cause *cause) {
    add_cause(app, cause);
    if (cause->sides[BEFORE].kept) {
        g_autofree char *before = g_strdup_printf("%-*s", LABEL_WIDTH, "was kept at");
        notes_add_label(app, before, cause->sides[BEFORE].kept, "");
    }
}

static void add_lost(struct app *app, const struct lost_line *line) {
    notes_add_sentence(app, "%s in %s " WORDING_LOST "%s", quantity_size(line->amount.value).text,
                       quantity_counted(line->amount.count, "block").text,
                       line->indirect_bytes == line->amount.value ? ", but other lost blocks" : "");
}

static void add_verdict(struct app *app, const struct leak_line *line) {
    g_autofree char *reason = wording_reason(&model_leaks(&app->model)->lines, line);
    g_autofree char *blocks = wording_blocks(app_profile(app), line->left);
    notes_add_sentence(app, "%s. Left %s", reason, blocks);
    notes_add_arenas(app, line->frame);
}

uint32_t leak_notes_site(struct app *app, const struct leak_row *row) {
    const struct finding *finding = leak_row_finding(row, model_leaks(&app->model));
    if (finding && !finding->only_arenas)
        return finding->site;
    if (finding)
        return model_leaks(&app->model)->lines.ranked.items[finding->lines.items[0]].example_site;
    return row->line ? row->line->example_site : NO_SITE;
}

void leak_notes_add(struct app *app, const struct leak_row *row) {
    const struct leak_report *report = model_leaks(&app->model);
    if (row->kind == ROW_FINDING)
        add_finding(app, row);
    else if (row->kind == ROW_FORMER)
        add_former(app, &report->compared.outcome.causes.items[row->index]);
    else if (row->kind == ROW_LOST)
        add_lost(app, &report->lost.lines.items[row->index]);
    else
        add_verdict(app, row->line);
    if (row->line)
        notes_add_source(app, row->frame);
    if (leak_notes_site(app, row) != NO_SITE)
        notes_add_stack(app, leak_notes_site(app, row), row->frame);
}
