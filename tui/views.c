#include "tui/views.h"

#include "tui/detour.h"

const struct view *const views[VIEWS] = {
    [VIEW_LEAKS] = &leaks_view,     [VIEW_PEAK] = &peak_view,           [VIEW_TREE] = &tree_view,
    [VIEW_FLAME] = &flame_view,     [VIEW_FUNCTIONS] = &functions_view, [VIEW_INFO] = &info_view,
    [VIEW_COMPARE] = &compare_view, [VIEW_WORKERS] = &workers_view,
};

bool view_applies(const struct app *app, enum view_id view) {
    return !views[view]->applies || views[view]->applies(app);
}

enum view_id view_of_key(const struct app *app, int key) {
    for (enum view_id view = 0; view < VIEWS; view++)
        if (views[view]->key == key && view != app->view && view_applies(app, view))
            return view;
    return VIEWS;
}

void view_draw(struct app *app, struct canvas *canvas, struct area area) {
    const struct view *view = views[app->view];
    if (view->draw)
        view->draw(app, canvas, area);
    else
        table_draw(app, view->table, canvas, area);
}

bool view_take(struct app *app, struct input input) {
    const struct view *view = views[app->view];
    if (view->take && view->take(app, input))
        return true;
    if (!view->table)
        return false;
    if (input.key != INPUT_ENTER && !list_is_reclicked(&app->tables[app->view].list, input))
        return table_take(app, view->table, input);
    app_toggle_detail(app);
    return true;
}

struct subject view_subject(struct app *app) {
    const struct view *view = views[app->view];
    if (view->subject)
        return view->subject(app);
    size_t row = view->table ? table_selected(app, view->table) : NO_TABLE_ROW;
    return (struct subject){row == NO_TABLE_ROW ? FRAME_NONE : view->table->frame(app, row),
                            NO_SITE, FRAME_NONE};
}

void view_locate(struct app *app, struct subject subject) {
    const struct view *view = views[app->view];
    if (subject.frame && view->locate)
        view->locate(app, subject);
    else if (subject.frame && view->table)
        table_reset(app, model_function(&app->model, subject.frame));
}

const char *view_hints(struct app *app) {
    return views[app->view]->hints ? views[app->view]->hints(app) : "Enter detail";
}

void view_switch(struct app *app, enum view_id view) {
    if (view == app->view || !view_applies(app, view))
        return;
    struct subject subject = view_subject(app);
    app->view = view;
    if ((view == VIEW_LEAKS || view == VIEW_WORKERS) && app->detour.metric)
        detour_end(app);
    else
        view_locate(app, subject);
}
