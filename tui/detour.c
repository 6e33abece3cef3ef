#include "tui/detour.h"

static bool is_alike(struct leak_row a, struct leak_row b) {
    return a.kind == b.kind && a.frame == b.frame;
}

static void keep_only(struct app *app, const struct leak_row *row) {
    size_t count = app_profile(app)->sites.count;
    g_free(app->model.only);
    app->model.only = row ? memory_new(bool, count) : NULL;
    for (size_t site = 0; row && site < count; site++)
        app->model.only[site] = leak_row_has_site(row, model_leaks(&app->model), site);
    app->detour.row = (struct leak_row){0};
    if (row)
        app->detour.row = (struct leak_row){.kind = row->kind, .frame = row->frame};
    model_changed(&app->model, CHANGED_METRIC);
}

static void begin(struct app *app, const struct metric *metric, const struct leak_row *row) {
    if (!app->detour.metric)
        app->detour.metric = app_selection(app)->metric;
    app_selection(app)->metric = metric;
    app->tree.is_placed = false;
    app->flame.selected.count = app->flame.zoom_depth = app->flame.top_depth = 0;
    keep_only(app, row);
}

void detour_to_stacks(struct app *app, size_t row) {
    const struct leak_row *rows = model_leak_rows(&app->model)->items, *chosen = &rows[row];
    const struct finding *finding = leak_row_finding(chosen, model_leaks(&app->model));
    const struct metric *peak = profile_metric(app_profile(app), METRIC_PEAK);
    /* What was freed by the end shows only at its own peak. */
    bool is_freed = finding ? finding->left.value < finding->judgement.growth_bytes
                            : chosen->line->left.value < chosen->line->most / 2;
    app->detour.twin = 0;
    for (size_t i = 0; i < row; i++)
        app->detour.twin += is_alike(rows[i], *chosen);
    app_stretch_moment(app);
    begin(app, is_freed && peak ? peak : leak_lines_metric(app_profile(app)), chosen);
}

void detour_to_holders(struct app *app) {
    begin(app, profile_metric(app_profile(app), METRIC_HELD), NULL);
}

void detour_resume(struct app *app) {
    if (!app->detour.row.frame || app->model.only)
        return;
    const leak_row_array *rows = model_leak_rows(&app->model);
    const struct leak_row *found = NULL;
    for (size_t i = 0, twins = 0; i < rows->count; i++)
        if (is_alike(rows->items[i], app->detour.row) && twins++ <= app->detour.twin)
            found = &rows->items[i];
    /* A line can begin or cease to be a finding as the run goes on. */
    for (size_t i = 0; !found && i < rows->count; i++)
        if (rows->items[i].frame == app->detour.row.frame && rows->items[i].kind != ROW_FORMER)
            found = &rows->items[i];
    keep_only(app, found);
}

void detour_end(struct app *app) {
    if (app->detour.metric->timeline != TIMELINE_NONE || !app->timeline.is_set)
        app_selection(app)->metric = app->detour.metric;
    app->detour.metric = NULL;
    app->tree.is_placed = false;
    keep_only(app, NULL);
}
