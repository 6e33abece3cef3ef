#include "tui/app.h"

#include "tui/actions.h"
#include "tui/menus.h"
#include "tui/timeline.h"
#include "tui/views.h"

enum { LONGEST_QUERY_BYTES = 200 };

void app_init(struct app *app, struct analysis *analysis, const struct app_options *options) {
    *app = (struct app){.options = *options, .view = VIEW_TREE};
    model_init(&app->model, analysis, options->baseline, options->suppressions,
               options->source_policy);
    timeline_init(app);
    if (options->names_metric)
        app->view = options->baseline ? VIEW_COMPARE : VIEW_TREE;
    else if (view_applies(app, VIEW_LEAKS))
        app->view = VIEW_LEAKS;
}

void app_free(struct app *app) {
    menus_close(app);
    for (size_t i = 0; i < VIEWS; i++)
        array_free(&app->tables[i].order);
    array_free(&app->tree.level);
    array_free(&app->flame.selected);
    array_free(&app->flame.boxes);
    sheet_free(&app->detail);
    sheet_free(&app->info);
    sheet_free(&app->help);
    timeline_free(&app->timeline);
    model_free(&app->model);
    g_free(app->message);
}

static void edit_query(struct app *app, size_t kept_bytes, int added) {
    g_string_truncate(app->model.query, kept_bytes);
    if (added)
        g_string_append_unichar(app->model.query, (gunichar)added);
    model_changed(&app->model, CHANGED_QUERY);
    app->tree.is_placed = false;
}

/* Gives false for an input that is not typing, such as an arrow. */
static bool type_filter(struct app *app, int key) {
    const GString *query = app->model.query;
    if (key == INPUT_ESCAPE || key == ('U' & 0x1f))
        edit_query(app, 0, 0);
    else if (key == INPUT_BACKSPACE && query->len)
        edit_query(app, (size_t)(g_utf8_prev_char(query->str + query->len) - query->str), 0);
    else if (key < INPUT_NOTHING && g_unichar_isprint((gunichar)key) &&
             query->len < LONGEST_QUERY_BYTES)
        edit_query(app, query->len, key);
    if (key == INPUT_ESCAPE || key == INPUT_ENTER)
        app->mode = MODE_BROWSE;
    return key <= INPUT_BACKSPACE;
}

static bool choose_view(struct app *app, struct input input) {
    for (enum view_id view = 0; view < VIEWS; view++) {
        if (input.key == views[view]->key ||
            (input.key == INPUT_PRESS && area_has(app->tabs[view], input.x, input.y))) {
            if (view_of_key(app, views[view]->key) != VIEWS)
                view_switch(app, view_of_key(app, views[view]->key));
            return true;
        }
    }
    for (size_t ahead = 1; input.key == '\t' && ahead < VIEWS; ahead++) {
        enum view_id next = (app->view + ahead) % VIEWS;
        if (view_applies(app, next)) {
            view_switch(app, next);
            return true;
        }
    }
    return false;
}

static bool scroll_detail(struct app *app, struct input input) {
    bool wheel = input.key == INPUT_WHEEL_UP || input.key == INPUT_WHEEL_DOWN;
    if (input.key == 'J' || input.key == 'K')
        input.key = input.key == 'J' ? INPUT_DOWN : INPUT_UP;
    else if (!wheel || !area_has(app->detail_area, input.x, input.y))
        return false;
    return list_scroll(&app->detail.list, input);
}

static void back_to_workers(struct app *app) {
    view_switch(app, VIEW_WORKERS);
    model_choose(&app->model, (struct who){WHO_ALL, 0});
    app->tree.is_placed = false;
}

static void browse(struct app *app, struct input input) {
    bool back = input.key == 'q' || input.key == INPUT_ESCAPE;
    if (back && app->model.query->len)
        edit_query(app, 0, 0);
    else if (input.key == 'q' && app->panes[app->view] == PANE_OPEN)
        app_toggle_detail(app);
    else if (choose_view(app, input) || scroll_detail(app, input) || view_take(app, input) ||
             timeline_take(app, input) || actions_take(app, input.key))
        return;
    else if (back && app->detour.metric && view_applies(app, VIEW_LEAKS))
        view_switch(app, VIEW_LEAKS);
    else if (back && app->model.who.kind == WHO_PROCESS && view_applies(app, VIEW_WORKERS))
        back_to_workers(app);
    else if (input.key == 'q')
        app->request = REQUEST_QUIT;
}

static int without_vi_keys(int key) {
    static const int keys[][2] = {{'h', INPUT_LEFT},     {'j', INPUT_DOWN}, {'k', INPUT_UP},
                                  {'l', INPUT_RIGHT},    {'g', INPUT_HOME}, {'G', INPUT_END},
                                  {' ', INPUT_PAGE_DOWN}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (key == keys[i][0])
            return keys[i][1];
    return key;
}

void app_take(struct app *app, struct input input) {
    if (input.key == INPUT_CLOSED)
        app->request = REQUEST_QUIT;
    if (input.key == INPUT_NOTHING || input.key == INPUT_RESIZE || input.key == INPUT_CLOSED)
        return;
    if (input.key != INPUT_RELEASE)
        g_clear_pointer(&app->message, g_free);
    if (app->mode == MODE_FILTER && type_filter(app, input.key))
        return;
    input.key = without_vi_keys(input.key);
    if (input.key == 'Q')
        app->request = REQUEST_QUIT;
    else if (app->mode == MODE_MENU)
        menus_take(app, input);
    else if (app->mode != MODE_HELP)
        browse(app, input);
    else if (!list_scroll(&app->help.list, input) && input.key != INPUT_RELEASE)
        app->mode = MODE_BROWSE;
}
