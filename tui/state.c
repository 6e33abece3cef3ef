#include "tui/state.h"

void app_say(struct app *app, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_free(app->message);
    app->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void app_toggle_detail(struct app *app) {
    enum pane *pane = &app->panes[app->view];
    bool is_open = *pane == PANE_USUAL ? app->detail_area.height > 0 : *pane == PANE_OPEN;
    *pane = is_open ? PANE_CLOSED : PANE_OPEN;
}

void app_stretch_moment(struct app *app) {
    if (!app->model.is_moment)
        return;
    app->model.is_moment = false;
    app->timeline.anchor = (struct range){0, 0};
    app_selection(app)->range.first = 0;
    model_changed(&app->model, CHANGED_METRIC); /* the leak report stays as it is */
}

const struct metric *app_metric_with_ranges(const struct app *app) {
    const struct profile *profile = app_profile(app);
    for (size_t i = 0; profile->ticks.count > 1 && i < profile->metrics.count; i++)
        if (profile->metrics.items[i].timeline != TIMELINE_NONE)
            return &profile->metrics.items[i];
    return NULL;
}

bool app_has_ranges(const struct app *app) {
    return profile_duration_ns(app_profile(app)) > 0 && app_metric_with_ranges(app);
}
