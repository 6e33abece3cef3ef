/* What made the peak: the user's own lines, and how the RSS stands to the heap. */
#include "render/peak.h"

#include "tui/view.h"

enum { BAR_WIDTH = 10 };

static const struct peak_line *line_at(struct app *app, size_t row) {
    return &model_peak(&app->model)->lines.items[row];
}

static int64_t value_key(struct app *app, size_t row) {
    return line_at(app, row)->held.value;
}

static void draw_value(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_PLAIN, "%s", quantity_size(value_key(app, row)).text);
}

static void draw_share(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_DIM, "%s",
                  quantity_share(value_key(app, row), model_peak(&app->model)->peak_bytes).text);
}

static void draw_bar(struct app *app, size_t row, struct pen *pen) {
    view_put_bar(pen, value_key(app, row), model_peak(&app->model)->peak_bytes);
}

static int64_t count_key(struct app *app, size_t row) {
    return line_at(app, row)->held.count;
}

static void draw_count(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_DIM, "%s", quantity_count(count_key(app, row)).text);
}

static size_t count(struct app *app) {
    return model_peak(&app->model)->lines.count;
}

static uint32_t frame_at(struct app *app, size_t row) {
    return line_at(app, row)->frame;
}

static bool is_listed(struct app *app, size_t row) {
    const struct peak_line *line = line_at(app, row);
    return model_matches(&app->model, line->frame) ||
           (line->caller && model_matches(&app->model, line->caller)) ||
           (line->library && model_matches(&app->model, line->library));
}

static const struct table_source source = {
    .columns = (const struct column[]){{"HELD", 9, 0, false, draw_value, value_key},
                                       {"", 5, 40, false, draw_share, NULL},
                                       {"", BAR_WIDTH, 60, true, draw_bar, NULL},
                                       {"", 10, 76, false, draw_count, count_key},
                                       {0}},
    .count = count,
    .frame = frame_at,
    .is_listed = is_listed,
    .ends_with_counts = true,
    .label_title = "LINE",
    .if_empty = "Nothing was held here.",
};

static bool applies(const struct app *app) {
    return app->model.analysis->selection.metric->rule == RULE_PEAK;
}

static char *caption(struct app *app) {
    const struct peak_report *report = model_peak(&app->model);
    g_autofree char *height = peak_wording_height(report), *doubt = peak_wording_doubt(report);
    g_autofree char *whose = view_narrowing(app), *rss = peak_wording_rss(report);
    GString *text = g_string_new(height);
    if (model_process_count(&app->model) > 1)
        g_string_append(text, " That is an upper bound for the processes together.");
    if (*whose)
        g_string_append_printf(text, " This is %s.", whose);
    if (doubt)
        g_string_append_printf(text, " %s", doubt);
    g_string_append_printf(text, "\n%s", rss);
    return g_string_free(text, FALSE);
}

static struct subject subject(struct app *app) {
    size_t row = table_selected(app, &source);
    if (row == NO_TABLE_ROW)
        return (struct subject){0};
    return (struct subject){frame_at(app, row), line_at(app, row)->largest_site, FRAME_NONE};
}

static void describe(struct app *app) {
    size_t row = table_selected(app, &source);
    if (row == NO_TABLE_ROW)
        return;
    const struct peak_line *line = line_at(app, row);
    g_autofree char *surroundings = peak_wording_surroundings(model_peak(&app->model), line);
    notes_add_source(app, line->frame);
    if (*surroundings)
        notes_add_sentence(app, "%s", surroundings);
    if (line->frame == model_peak(&app->model)->arenas && leak_lines_metric(app_profile(app)))
        notes_add_arenas(app, line->frame);
    notes_add_stack(app, line->largest_site, line->frame);
}

/* The line that answers for the subject's heaviest stack. */
static void locate(struct app *app, struct subject found) {
    uint32_t site =
        found.site == NO_SITE ? model_heaviest_site(&app->model, found.frame) : found.site;
    if (!app->has_chosen || site == NO_SITE)
        return;
    uint32_t frame = owners_frame(&app->model.owners, app_profile(app)->sites.items[site].stack);
    table_reset(app, outline_group(app_classifier(app), frame, GROUP_LINE));
}

static const char *hints(struct app *app) {
    (void)app;
    return "2 tree|d detail";
}

const struct view peak_view = {
    .name = "Peak",
    .key = '2',
    .page_tab = "flame",
    .is_report = true,
    .applies = applies,
    .caption = caption,
    .describe = describe,
    .table = &source,
    .subject = subject,
    .locate = locate,
    .hints = hints,
};
