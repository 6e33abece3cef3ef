/* What each function holds, beside what it held in the baseline. */
#include "base/text.h"
#include "render/outcome.h"
#include "render/wording.h"
#include "tui/view.h"

static const struct compared_row *row_at(struct app *app, size_t row) {
    return &model_comparison(&app->model)->rows.items[row];
}

static void draw_change(struct app *app, int64_t change, struct pen *pen) {
    if (change)
        pen_put_right(pen, change > 0 ? STYLE_UP : STYLE_DOWN, "%s",
                      quantity_change(app_selection(app)->metric->unit, change).text);
}

static int64_t own_key(struct app *app, size_t row) {
    return magnitude(change_of(row_at(app, row)->own));
}

static void draw_own(struct app *app, size_t row, struct pen *pen) {
    draw_change(app, change_of(row_at(app, row)->own), pen);
}

static int64_t total_key(struct app *app, size_t row) {
    return magnitude(change_of(row_at(app, row)->total));
}

static void draw_total(struct app *app, size_t row, struct pen *pen) {
    draw_change(app, change_of(row_at(app, row)->total), pen);
}

static void draw_before(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_PLAIN, "%s",
                  view_value(app, row_at(app, row)->total[BEFORE].value).text);
}

static void draw_after(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_PLAIN, "%s",
                  view_value(app, row_at(app, row)->total[AFTER].value).text);
}

static size_t count(struct app *app) {
    const struct comparison *comparison = model_comparison(&app->model);
    return comparison ? comparison->rows.count : 0;
}

static uint32_t frame_at(struct app *app, size_t row) {
    return row_at(app, row)->frame;
}

static const struct table_source source = {
    .columns = (const struct column[]){{"OWN", 10, 0, false, draw_own, own_key},
                                       {"TOTAL", 10, 45, false, draw_total, total_key},
                                       {"BEFORE", 9, 70, false, draw_before, NULL},
                                       {"AFTER", 9, 70, false, draw_after, NULL},
                                       {0}},
    .count = count,
    .frame = frame_at,
    .if_empty = "Nothing has changed.",
};

static bool applies(const struct app *app) {
    return app->model.baseline != NULL;
}

static char *caption(struct app *app) {
    const struct comparison *comparison = model_comparison(&app->model);
    const char *name = text_basename(app->model.baseline->profile.processes.items[0]->file);
    const struct metric *metric = app_selection(app)->metric;
    if (!comparison)
        return g_strdup_printf("%s has no %s to compare with", name, metric->name);
    g_autofree char *words = wording_selection(app_selection(app));
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s: %s in %s, now %s%s",
                    quantity_change(metric->unit, change_of(comparison->total)).text, words,
                    view_value(app, comparison->total[BEFORE].value).text, name,
                    view_value(app, comparison->total[AFTER].value).text,
                    comparison_suppresses(comparison) ? ", without what is suppressed" : "");
    if (leak_lines_metric(app_profile(app)) && app->model.who.kind == WHO_ALL) {
        g_autofree char *headline = outcome_headline(&model_leaks(&app->model)->compared.outcome,
                                                     &app_profile(app)->catalog);
        g_string_append_printf(text, "\n%s", headline);
    }
    return g_string_free(text, FALSE);
}

const struct view compare_view = {
    .name = "Compare",
    .key = '6',
    .page_tab = "compare",
    .table = &source,
    .applies = applies,
    .caption = caption,
};
