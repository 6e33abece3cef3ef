#include "tui/layout.h"

#include "base/text.h"
#include "render/notices.h"
#include "render/wording.h"
#include "tui/actions.h"
#include "tui/detail.h"
#include "tui/menus.h"
#include "tui/timeline.h"
#include "tui/views.h"

enum { SIDE_BY_SIDE_WIDTH = 140, TALL_HEIGHT = 36, USUAL_HEIGHT = 22 };

static void draw_header(struct app *app, struct pen pen) {
    const struct profile *profile = app_profile(app);
    g_autofree char *run = wording_run(profile);
    g_auto(GStrv) notices = notices_list(profile, app_baseline_profile(app));
    if (pen_room(&pen) >= 40)
        pen_put_right(&pen, STYLE_DIM, "  ? help ");
    if (*notices)
        pen_put_right(&pen, STYLE_WARNING, " warning: see Info ");
    pen_put(&pen, STYLE_BOLD, " %s", text_basename(profile->processes.items[0]->file));
    pen_put(&pen, STYLE_PLAIN, "  %s", run);
    if (profile->peak_bytes)
        pen_put(&pen, STYLE_PLAIN, ", %speak %s",
                app_selection(app)->filter.sites ? "unfiltered " : "",
                quantity_size(profile->peak_bytes).text);
}

static void draw_tabs(struct app *app, struct pen pen) {
    bool roomy = pen_room(&pen) >= 60;
    for (enum view_id view = 0; view < VIEWS; view++) {
        const struct metric *metric = app_selection(app)->metric;
        const char *name =
            view == VIEW_TREE && metric->rule == RULE_PEAK ? metric->title : views[view]->name;
        int start = pen.x;
        if (view == app->view)
            pen_put(&pen, STYLE_SELECTED, "[%d %s]", view + 1, name);
        else if (view_applies(app, view))
            pen_put(&pen, STYLE_PLAIN, " %d %s%s", view + 1, roomy ? name : "", roomy ? " " : "");
        app->tabs[view] = (struct area){start, pen.y, pen.x - start, 1};
    }
    g_autofree char *who =
        menus_describe(app, app->model.who, app->model.analysis->outline.split_threads);
    bool narrowed = app->model.who.kind != WHO_ALL && app->view != VIEW_COMPARE;
    if (app_profile(app)->threads.count > 1 && (narrowed || app->model.who.kind == WHO_ALL))
        pen_put_right(&pen, narrowed ? STYLE_BOLD : STYLE_DIM, " %s ", who);
}

/* As many as fit, each whole. */
static void draw_hints(struct pen *pen, const char *hints) {
    g_auto(GStrv) list = g_strsplit(hints, "|", -1);
    for (char **hint = list; *hint && pen_room(pen) >= (int)strlen(*hint) + 2; hint++) {
        int key_length = (int)(strrchr(*hint, ' ') - *hint);
        pen_put(pen, STYLE_BOLD, " %.*s", key_length, *hint);
        pen_put(pen, STYLE_DIM, "%s ", *hint + key_length);
    }
}

static char *browsing_hints(struct app *app) {
    const struct view *view = views[app->view];
    GString *hints = g_string_new(view_hints(app));
    if (!view->caption)
        return g_string_free(hints, FALSE);
    g_string_append(hints, app->model.query->len ? "|Esc unfilter" : "|/ filter");
    if (app_has_ranges(app))
        g_string_append(hints, app->timeline.is_set ? "|[ ] time|{ } range|0 whole" : "|[ ] time");
    if (app_profile(app)->metrics.count > 1 && app->view != VIEW_LEAKS)
        g_string_append(hints, "|m metric");
    if (sources_file(&app->model.sources, view_subject(app).frame))
        g_string_append(hints, "|e edit");
    g_string_append(hints, view->is_tree ? "|v invert|f fold" : "|s sort");
    if (app_has_ranges(app) && app_profile(app)->peak_bytes)
        g_string_append(hints, "|p peak");
    g_string_append(hints, app_profile(app)->threads.count > 1 ? "|t thread|w page" : "|w page");
    return g_string_free(hints, FALSE);
}

static void draw_footer(struct app *app, struct pen pen) {
    if (app->mode == MODE_FILTER) {
        g_autofree char *query =
            text_fit(app->model.query->str, (size_t)MAX(pen_room(&pen) - 3, 0), TEXT_KEEP_END);
        pen_put(&pen, STYLE_BOLD, " /%s", query);
        pen_put(&pen, STYLE_SELECTED, " ");
        draw_hints(&pen, "  Enter keep|Esc clear");
    } else if (app->message) {
        pen_put(&pen, STYLE_BOLD, " %s", app->message);
    } else if (app->mode != MODE_BROWSE) {
        draw_hints(&pen, app->mode == MODE_MENU ? "Enter choose|q back" : "q back");
    } else {
        g_autofree char *hints = browsing_hints(app);
        struct pen rest = pen_take(&pen, pen_room(&pen) - (int)strlen(" Q quit "));
        draw_hints(&rest, hints);
        pen.x = rest.x;
        draw_hints(&pen, "Q quit");
    }
}

static void draw_caption(struct app *app, struct pen pen) {
    g_autofree char *caption = views[app->view]->caption(app);
    model_matches(&app->model, FRAME_NONE); /* searches, if the view has not yet */
    if (app->model.is_query_too_costly)
        pen_put_right(&pen, STYLE_WARNING, " The filter takes too long ");
    else if (app->model.query->len && app->mode != MODE_FILTER)
        pen_put_right(&pen, STYLE_WARNING, " /%s ", app->model.query->str);
    pen_put(&pen, STYLE_BOLD, " %s", caption);
}

static struct area take_detail_area(const struct app *app, const struct canvas *canvas,
                                    struct area *area) {
    bool beside = canvas->width >= SIDE_BY_SIDE_WIDTH;
    bool usual = beside || canvas->height >= (app->view == VIEW_LEAKS ? USUAL_HEIGHT : TALL_HEIGHT);
    enum pane pane = app->panes[app->view];
    if (!views[app->view]->caption || (pane == PANE_USUAL ? !usual : pane == PANE_CLOSED))
        return (struct area){0};
    if (!beside || app->view == VIEW_FLAME)
        return area_take_bottom(area, app->view == VIEW_FLAME ? area->height * 2 / 5
                                                              : area->height / 2 + 1);
    struct area right = area_take_right(area, area->width * 2 / 5);
    area_take_right(area, 1);
    return right;
}

void layout_draw(struct app *app, struct canvas *canvas) {
    struct area area = {0, 0, canvas->width, canvas->height};
    int height = canvas->height;
    draw_header(
        app, canvas_pen(canvas, area_take_top(&area, height >= 10 && app->mode != MODE_HELP), 0));
    struct area footer =
        area_take_bottom(&area, height >= 5 || (height > 1 && app->mode == MODE_FILTER));
    if (app->mode == MODE_HELP) {
        sheet_begin(&app->help, area.width - 1);
        actions_describe(&app->help);
        sheet_draw(&app->help, canvas, area_take_right(&area, area.width - 1));
        draw_footer(app, canvas_pen(canvas, footer, 0));
        return;
    }
    draw_tabs(app, canvas_pen(canvas, area_take_top(&area, height >= 4), 0));
    app->timeline.chart.height = 0;
    if (timeline_exists(app) && height >= 14)
        timeline_draw(app, canvas, area_take_top(&area, CLAMP(height / 6, 2, 7)));
    if (app->mode == MODE_MENU) {
        menus_draw(app, canvas, area);
    } else {
        if (views[app->view]->caption)
            draw_caption(app, canvas_pen(canvas, area_take_top(&area, height >= 7), 0));
        app->detail_area = take_detail_area(app, canvas, &area);
        view_draw(app, canvas, area);
        if (app->detail_area.height)
            detail_draw(app, canvas, app->detail_area);
    }
    draw_footer(app, canvas_pen(canvas, footer, 0));
}
