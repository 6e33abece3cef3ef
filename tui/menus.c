#include "tui/menus.h"

#include "render/wording.h"
#include "tui/timeline.h"
#include "tui/views.h"

void menus_close(struct app *app) {
    for (size_t i = 0; i < app->menu.items.count; i++)
        g_free(app->menu.items.items[i].label);
    array_free(&app->menu.items);
    app->mode = MODE_BROWSE;
}

static void begin(struct app *app, const char *title,
                  void (*choose)(struct app *app, const struct menu_item *item)) {
    app->menu = (struct menu){.title = title, .choose = choose};
    app->mode = MODE_MENU;
}

static void add(struct app *app, struct menu_item item, bool is_current) {
    if (is_current)
        app->menu.list.cursor = app->menu.items.count;
    array_push(&app->menu.items, item);
    app->menu.list.count++;
}

static void choose_metric(struct app *app, const struct menu_item *item) {
    const struct metric *metric = &app_profile(app)->metrics.items[item->id];
    app_selection(app)->metric = metric;
    model_changed(&app->model, CHANGED_METRIC);
    if (metric->timeline == TIMELINE_NONE && timeline_take(app, (struct input){.key = '0'}))
        app_say(app, "%s is known for the whole run only.", metric->name);
    if (views[app->view]->is_report && (app->view != VIEW_PEAK || metric->rule != RULE_PEAK))
        view_switch(app, VIEW_TREE);
}

void menus_offer_metrics(struct app *app) {
    begin(app, "Metric", choose_metric);
    struct selection selection = *app_selection(app);
    for (uint32_t i = 0; i < selection.profile->metrics.count; i++) {
        selection.metric = &selection.profile->metrics.items[i];
        g_autofree char *words = wording_selection(&selection);
        char *label =
            g_strdup_printf("%-12s %s %s", selection.metric->name, selection.metric->unit, words);
        add(app, (struct menu_item){label, 0, i}, selection.metric == app_selection(app)->metric);
    }
}

char *menus_describe(const struct app *app, struct who who, bool split) {
    const struct profile *profile = app_profile(app);
    if (who.kind == WHO_PROCESS) {
        g_autofree char *name = wording_process(profile->processes.items[who.id]);
        return g_strconcat("process ", name, NULL);
    }
    if (who.kind == WHO_ALL && !split && profile->processes.count > 1)
        return g_strdup("all processes");
    if (who.kind == WHO_ALL)
        return g_strdup(split ? "threads apart" : "all threads");
    g_autofree char *label = profile_thread_label(profile, who.id);
    return g_strconcat("thread ", label, NULL);
}

/* For all threads, the id says whether they are kept apart. */
static void choose_threads(struct app *app, const struct menu_item *item) {
    bool split = item->kind == WHO_ALL && item->id;
    if (split != app->model.analysis->outline.split_threads) {
        app->model.analysis->outline.split_threads = split;
        model_changed(&app->model, CHANGED_SPLIT);
    }
    model_choose(&app->model, (struct who){item->kind, item->id});
    app->tree.is_placed = false;
}

static void add_who(struct app *app, struct who who) {
    struct who current = app->model.who;
    if (current.kind == WHO_ALL)
        current.id = app->model.analysis->outline.split_threads;
    add(app, (struct menu_item){menus_describe(app, who, who.id), who.kind, who.id},
        who.kind == current.kind && who.id == current.id);
}

void menus_offer_threads(struct app *app) {
    const struct profile *profile = app_profile(app);
    g_autofree bool *has_sites = memory_new(bool, profile->threads.count);
    for (uint32_t site = 0; site < profile->sites.count; site++)
        has_sites[profile_context(profile, site)->thread] |=
            filter_has_site(&app->model.given, site) && !profile_is_path(profile, site);
    begin(app, "Threads and processes", choose_threads);
    add_who(app, (struct who){WHO_ALL, false});
    add_who(app, (struct who){WHO_ALL, true});
    for (uint32_t i = 0; profile->processes.count > 1 && i < profile->processes.count; i++)
        if (filter_has_process(&app->model.given, i))
            add_who(app, (struct who){WHO_PROCESS, i});
    for (uint32_t i = 0; i < profile->threads.count; i++)
        if (has_sites[i])
            add_who(app, (struct who){WHO_THREAD, i});
}

void menus_draw(struct app *app, struct canvas *canvas, struct area area) {
    struct list *list = &app->menu.list;
    struct pen title = canvas_pen(canvas, area_take_top(&area, 1), 0);
    pen_put(&title, STYLE_BOLD, " %s", app->menu.title);
    list_place(list, area);
    for (size_t at = list->top; at < MIN(list->count, list->top + (size_t)area.height); at++) {
        struct pen pen = canvas_pen(canvas, area, (int)(at - list->top));
        pen_put(&pen, STYLE_PLAIN, "  %s", app->menu.items.items[at].label);
        list_mark(list, canvas, at);
    }
}

void menus_take(struct app *app, struct input input) {
    struct menu *menu = &app->menu;
    bool moved = list_move(&menu->list, input);
    bool chosen = input.key == INPUT_ENTER || (moved && input.key == INPUT_PRESS);
    if (chosen)
        menu->choose(app, &menu->items.items[menu->list.cursor]);
    if (chosen || input.key == INPUT_ESCAPE || input.key == 'q')
        menus_close(app);
}
