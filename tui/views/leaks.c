/* Lines of the user's code, ranked by growth. */
#include "render/wording.h"
#include "tui/view.h"

enum { SPARK_WIDTH = 8 };

static const struct leak_lines *lines_of(struct app *app) {
    return &model_leaks(&app->model)->lines;
}

static const struct leak_line *leak_line_at(struct app *app, size_t row) {
    return &lines_of(app)->ranked.items[row];
}

static bool is_growing(struct app *app, size_t row) {
    return leak_line_at(app, row)->judgement.verdict == VERDICT_GROWING;
}

static void draw_shape(struct app *app, size_t row, struct pen *pen) {
    const char *name = verdict_names[leak_line_at(app, row)->judgement.verdict];
    pen_put(pen, is_growing(app, row) ? STYLE_UP : STYLE_PLAIN, "%s",
            is_growing(app, row) ? "GROWING" : name);
}

static int64_t rank_key(struct app *app, size_t row) {
    (void)app;
    return -(int64_t)row;
}

static void draw_growth(struct app *app, size_t row, struct pen *pen) {
    int64_t growth = leak_line_at(app, row)->judgement.growth_bytes;
    if (growth)
        pen_put_right(pen, STYLE_UP, "%s", quantity_change("bytes", growth).text);
}

static int64_t left_key(struct app *app, size_t row) {
    return leak_line_at(app, row)->left.value;
}

static void draw_left(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_PLAIN, "%s", quantity_size(left_key(app, row)).text);
}

static int64_t most_key(struct app *app, size_t row) {
    return leak_line_at(app, row)->most;
}

static void draw_most(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_PLAIN, "%s", quantity_size(most_key(app, row)).text);
}

static void draw_spark(struct app *app, size_t row, struct pen *pen) {
    g_autofree char *spark =
        wording_spark(leak_line_at(app, row)->spark, SPARK_WIDTH, pen->canvas->unicode);
    if (app_has_ranges(app))
        pen_put(pen, is_growing(app, row) ? STYLE_UP : STYLE_ACCENT, "%s", spark);
}

static void draw_label(struct app *app, size_t row, struct pen *pen) {
    const char *word = app->model.baseline ? baseline_word(&model_leaks(&app->model)->compared,
                                                           leak_line_at(app, row))
                                           : "unchanged";
    if (!g_str_equal(word, "unchanged"))
        pen_put(pen, g_str_equal(word, "new") ? STYLE_UP : STYLE_DOWN, "%s ", word);
    view_put_label(app, pen, leak_line_at(app, row)->frame, 0);
}

static size_t count(struct app *app) {
    return lines_of(app)->ranked.count;
}

static uint32_t frame_at(struct app *app, size_t row) {
    return leak_line_at(app, row)->frame;
}

static bool is_listed(struct app *app, size_t row) {
    if (app->model.query->len)
        return model_matches(&app->model, frame_at(app, row));
    return app->lists_all || leak_line_is_notable(lines_of(app), row);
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
    .if_empty = "Nothing was held here.",
};

static bool applies(const struct app *app) {
    return leak_lines_metric(app_profile(app)) != NULL;
}

static char *caption(struct app *app) {
    const struct leak_lines *leak_lines = lines_of(app);
    const struct profile *profile = app_profile(app);
    struct range range = app_selection(app)->range;
    GString *text = g_string_new(NULL);
    if (app->timeline.is_set)
        g_string_printf(
            text, "From %s to %s: ",
            quantity_time(app->model.is_moment ? 0 : ticks_start_ns(profile, range.first)).text,
            quantity_time(profile->ticks.items[range.last].end_ns).text);
    g_autofree char *growth = wording_growth(leak_lines);
    g_string_append_printf(text, "%s %s was left.", growth,
                           quantity_size(leak_lines->left_bytes).text);
    if (leak_lines->suppressed_bytes)
        g_string_append_printf(text, " %s suppressed.",
                               quantity_size(leak_lines->suppressed_bytes).text);
    const struct leak_baseline *compared = &model_leaks(&app->model)->compared;
    if (compared->gone.count)
        g_string_append_printf(text, " %s stopped growing.",
                               catalog_function(&profile->catalog, compared->gone.items[0]));
    return g_string_free(text, FALSE);
}

static struct subject subject(struct app *app) {
    size_t row = table_selected(app, &source);
    if (row == NO_TABLE_ROW)
        return (struct subject){0};
    const struct leak_line *leak_line = leak_line_at(app, row);
    return (struct subject){leak_line->frame, leak_line->example_site, leak_line};
}

/* The line that answers for the subject's heaviest stack. */
static void locate(struct app *app, struct subject found) {
    const struct leak_lines *leak_lines = lines_of(app);
    uint32_t site =
        found.site == NO_SITE ? model_heaviest_site(&app->model, found.frame) : found.site;
    if (app->has_chosen && site != NO_SITE && leak_lines->by_site[site] != NO_GROUP)
        table_reset(app, frame_at(app, leak_lines->by_site[site]));
}

static bool take(struct app *app, struct input input) {
    if (input.key != 'a')
        return false;
    uint32_t frame = subject(app).frame;
    app->lists_all = !app->lists_all;
    table_reset(app, frame);
    return true;
}

static const char *hints(struct app *app) {
    bool hides = app->tables[VIEW_LEAKS].order.count < count(app) && !app->model.query->len;
    return hides ? "Enter detail|a all" : "Enter detail";
}

const struct view leaks_view = {
    .name = "Leaks",
    .page_tab = "leaks",
    .applies = applies,
    .caption = caption,
    .table = &source,
    .take = take,
    .subject = subject,
    .locate = locate,
    .hints = hints,
};
