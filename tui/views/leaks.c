/* Findings, then lost blocks, then the lines of the user's code that do not grow. */
#include "render/outcome.h"
#include "render/wording.h"
#include "tui/leak_notes.h"
#include "tui/view.h"

enum { SPARK_WIDTH = 8, MOST_NAMED_PROCESSES = 4 };

static const struct leak_report *report_of(struct app *app) {
    return model_leaks(&app->model);
}

static const struct leak_row *row_at(struct app *app, size_t row) {
    return &model_leak_rows(&app->model)->items[row];
}

static const struct finding *finding_at(struct app *app, size_t row) {
    return leak_row_finding(row_at(app, row), report_of(app));
}

static const struct cause *former_at(struct app *app, size_t row) {
    return &report_of(app)->compared.outcome.causes.items[row_at(app, row)->index];
}

static void draw_shape(struct app *app, size_t row, struct pen *pen) {
    const struct leak_row *found = row_at(app, row);
    if (found->kind == ROW_FINDING)
        pen_put(pen, STYLE_UP, "GROWING");
    else if (found->kind == ROW_LOST)
        pen_put(pen, STYLE_UP, "lost");
    else if (found->kind == ROW_LINE)
        pen_put(pen, STYLE_PLAIN, "%s", verdict_names[found->line->judgement.verdict]);
    else if (former_at(app, row)->fate == FATE_FIXED)
        pen_put(pen, STYLE_DOWN, "FIXED");
    else
        pen_put(pen, STYLE_BOLD, "unsure");
}

static int64_t rank_key(struct app *app, size_t row) {
    (void)app;
    return -(int64_t)row;
}

static void draw_growth(struct app *app, size_t row, struct pen *pen) {
    const struct finding *finding = finding_at(app, row);
    if (finding)
        pen_put_right(pen, STYLE_UP, "%s",
                      quantity_change("bytes", finding->judgement.growth_bytes).text);
}

static int64_t left_key(struct app *app, size_t row) {
    const struct leak_row *found = row_at(app, row);
    if (found->kind == ROW_FORMER)
        return former_at(app, row)->sides[AFTER].left_bytes;
    if (found->kind == ROW_LOST)
        return report_of(app)->lost.lines.items[found->index].amount.value;
    return found->line ? found->line->left.value : finding_at(app, row)->left.value;
}

static void draw_left(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_PLAIN, "%s", quantity_size(left_key(app, row)).text);
}

/* Lost blocks and the baseline's leaks have no curve. */
static const int64_t *spark_at(struct app *app, size_t row) {
    if (row_at(app, row)->kind == ROW_LINE)
        return row_at(app, row)->line->spark;
    return finding_at(app, row) ? finding_at(app, row)->spark : NULL;
}

static int64_t most_key(struct app *app, size_t row) {
    if (row_at(app, row)->kind == ROW_LINE)
        return row_at(app, row)->line->most;
    return finding_at(app, row) ? finding_at(app, row)->most : 0;
}

static void draw_most(struct app *app, size_t row, struct pen *pen) {
    if (spark_at(app, row))
        pen_put_right(pen, STYLE_PLAIN, "%s", quantity_size(most_key(app, row)).text);
}

static void draw_spark(struct app *app, size_t row, struct pen *pen) {
    if (!spark_at(app, row) || !app_has_ranges(app))
        return;
    g_autofree char *spark = wording_spark(spark_at(app, row), SPARK_WIDTH, pen->canvas->unicode);
    pen_put(pen, finding_at(app, row) ? STYLE_UP : STYLE_ACCENT, "%s", spark);
}

static void draw_label(struct app *app, size_t row, struct pen *pen) {
    const struct finding *finding = finding_at(app, row);
    if (finding && app->model.baseline) {
        enum fate fate =
            outcome_cause(&report_of(app)->compared.outcome, AFTER, row_at(app, row)->index)->fate;
        pen_put(pen, fate == FATE_BETTER ? STYLE_DOWN : STYLE_UP, "%s ", fate_names[fate]);
    }
    view_put_label(app, pen, row_at(app, row)->frame, 0);
}

static size_t count(struct app *app) {
    return model_leak_rows(&app->model)->count;
}

static uint32_t frame_at(struct app *app, size_t row) {
    return row_at(app, row)->frame;
}

/* By any frame of its stacks, a line that keeps it, or its holder. */
static bool matches(struct app *app, size_t row) {
    const struct finding *finding = finding_at(app, row);
    bool found = model_matches(&app->model, frame_at(app, row)) ||
                 model_leak_row_matches(&app->model, row_at(app, row));
    for (size_t i = 0; finding && i < finding->kept_at.count; i++)
        found = found || model_matches(&app->model, finding->kept_at.items[i].frame);
    return found ||
           (finding && finding->holder.kind && model_matches(&app->model, finding->holder.step));
}

static bool is_listed(struct app *app, size_t row) {
    const struct leak_row *found = row_at(app, row);
    if (app->model.query->len)
        return matches(app, row);
    return app->lists_all || found->kind != ROW_LINE ||
           (leak_line_is_notable(&report_of(app)->lines, found->index) &&
            !findings_name_as_keeper(&report_of(app)->findings, found->frame));
}

static const struct table_source source = {
    .columns = (const struct column[]){{"SHAPE", 8, 0, true, draw_shape, rank_key},
                                       {"GROWTH", 9, 76, false, draw_growth, NULL},
                                       {"LEFT", 8, 30, false, draw_left, left_key},
                                       {"MOST", 8, 66, false, draw_most, most_key},
                                       {"TREND", SPARK_WIDTH, 54, true, draw_spark, NULL},
                                       {0}},
    .count = count,
    .frame = frame_at,
    .is_listed = is_listed,
    .label = draw_label,
    .label_title = "LINE",
    .if_empty = "Nothing was held here.",
};

static bool applies(const struct app *app) {
    return leak_lines_metric(app_profile(app)) != NULL;
}

/* " in process 238", " in 12 of 40 processes" */
static void append_processes(GString *text, struct app *app) {
    const worker_row_array *workers = model_workers(&app->model);
    g_autoptr(GString) names = g_string_new(NULL);
    size_t growing = 0;
    for (size_t i = 0; i < workers->count; i++) {
        if (!workers->items[i].frame || ++growing > MOST_NAMED_PROCESSES)
            continue;
        g_autofree char *name =
            wording_process(app_profile(app)->processes.items[workers->items[i].process]);
        g_string_append_printf(names, "%s%s", growing > 1 ? ", " : "", name);
    }
    if (growing > MOST_NAMED_PROCESSES)
        g_string_append_printf(text, " in %zu of %zu processes", growing, workers->count);
    else if (growing)
        g_string_append_printf(text, " in process%s %s", growing > 1 ? "es" : "", names->str);
}

static void append_growth(GString *text, struct app *app) {
    const struct leak_report *report = report_of(app);
    if (!report->findings.ranked.count) {
        g_autofree char *growth = wording_growth(&report->lines);
        g_string_append(text, growth);
        return;
    }
    g_string_append(text, quantity_counted((int64_t)report->findings.ranked.count, "leak").text);
    if (app_profile(app)->processes.count > 1 && app->model.who.kind == WHO_ALL)
        append_processes(text, app);
    g_string_append_c(text, '.');
}

static void append_outcome(GString *text, struct app *app) {
    const struct outcome *outcome = &report_of(app)->compared.outcome;
    g_autofree char *headline = outcome_headline(outcome, &app_profile(app)->catalog);
    g_autofree char *doubt = outcome_doubt(outcome, BEFORE);
    g_string_append_printf(text, "%s%s%s\n", headline, doubt ? " " : "", doubt ? doubt : "");
}

static char *caption(struct app *app) {
    const struct leak_report *report = report_of(app);
    const struct profile *profile = app_profile(app);
    struct range range = app_selection(app)->range;
    GString *text = g_string_new(NULL);
    if (app->timeline.is_set)
        g_string_printf(
            text, "From %s to %s: ",
            quantity_time(app->model.is_moment ? 0 : ticks_start_ns(profile, range.first)).text,
            quantity_time(profile->ticks.items[range.last].end_ns).text);
    if (report->baseline)
        append_outcome(text, app);
    append_growth(text, app);
    g_string_append_printf(text, " %s %s.", quantity_size(report->lines.left_bytes).text,
                           profile_is_live(profile) && !app->timeline.is_set ? "is held now"
                                                                             : "was left");
    if (report->lost.amount.value)
        g_string_append_printf(text, " %s was lost.",
                               quantity_size(report->lost.amount.value).text);
    if (report->lines.suppressed_bytes)
        g_string_append_printf(text, " %s suppressed.",
                               quantity_size(report->lines.suppressed_bytes).text);
    return g_string_free(text, FALSE);
}

static struct subject subject(struct app *app) {
    size_t row = table_selected(app, &source);
    if (row == NO_TABLE_ROW)
        return (struct subject){0};
    const struct finding *finding = finding_at(app, row);
    return (struct subject){frame_at(app, row), leak_notes_site(app, row_at(app, row)),
                            finding && finding->kept_at.count ? finding->kept_at.items[0].frame
                                                              : FRAME_NONE};
}

static void describe(struct app *app) {
    size_t row = table_selected(app, &source);
    if (row != NO_TABLE_ROW)
        leak_notes_add(app, row_at(app, row));
}

/* The row that answers for the subject's heaviest stack. */
static void locate(struct app *app, struct subject found) {
    uint32_t site =
        found.site == NO_SITE ? model_heaviest_site(&app->model, found.frame) : found.site;
    for (size_t row = 0; app->has_chosen && site != NO_SITE && row < count(app); row++) {
        if (leak_row_has_site(row_at(app, row), report_of(app), site)) {
            table_select(app, &source, row);
            return;
        }
    }
}

static const struct leak_row *selected(struct app *app) {
    size_t row = table_selected(app, &source);
    return row == NO_TABLE_ROW ? NULL : row_at(app, row);
}

static const char *hints(struct app *app) {
    bool hides = app->tables[VIEW_LEAKS].order.count < count(app) && !app->model.query->len;
    if (!selected(app) || selected(app)->kind == ROW_FORMER)
        return hides ? "a all" : "d detail";
    if (profile_metric(app_profile(app), METRIC_HELD))
        return hides ? "S stacks|H holders|a all" : "S stacks|H holders";
    return hides ? "S stacks|a all" : "S stacks";
}

const struct view leaks_view = {
    .name = "Leaks",
    .key = '1',
    .page_tab = "leaks",
    .is_report = true,
    .applies = applies,
    .caption = caption,
    .describe = describe,
    .table = &source,
    .subject = subject,
    .locate = locate,
    .hints = hints,
};
