#include "tui/layout.h"

#include "base/setting.h"
#include "base/text.h"
#include "render/notices.h"
#include "render/wording.h"
#include "tui/actions.h"
#include "tui/detail.h"
#include "tui/detour.h"
#include "tui/menus.h"
#include "tui/timeline.h"
#include "tui/views.h"

enum { SIDE_BY_SIDE_WIDTH = 140, TALL_HEIGHT = 36, USUAL_HEIGHT = 22 };
enum { CARD_HEIGHT = 12, LEAST_LIST_HEIGHT = 4, WORKER_DETAIL_HEIGHT = 6 };

/* The one thing that most limits what the screen can be trusted for. */
static void draw_warning(struct app *app, struct pen *pen) {
    const struct profile *profile = app_profile(app);
    g_auto(GStrv) notices = notices_list(profile, app_baseline_profile(app));
    int64_t unread = 0, killed = 0;
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        unread += process->unread_children;
        killed += process->ending == ENDING_KILLED && !process->is_live;
    }
    if (app->is_unreadable)
        pen_put_right(pen, STYLE_WARNING, " unreadable now ");
    else if (unread)
        pen_put_right(pen, STYLE_WARNING, " %s unread: add %s ",
                      quantity_counted(unread, "worker").text, setting_name(SETTING_WORKERS));
    else if (killed && view_applies(app, VIEW_WORKERS))
        pen_put_right(pen, STYLE_WARNING, " %s killed: see Workers ", quantity_count(killed).text);
    else if (*notices)
        pen_put_right(pen, STYLE_WARNING, " warning: see Info ");
}

static void draw_header(struct app *app, struct pen pen) {
    const struct profile *profile = app_profile(app);
    g_autofree char *run = wording_run(profile);
    g_autofree char *peak = g_strdup_printf(
        ", %speak %s%s", app_selection(app)->filter.sites ? "unfiltered " : "",
        profile->processes.count > 1 ? "at most " : "", quantity_size(profile->peak_bytes).text);
    if (pen_room(&pen) >= 40)
        pen_put_right(&pen, STYLE_DIM, "  ? help ");
    draw_warning(app, &pen);
    if (profile_is_live(profile))
        pen_put(&pen, STYLE_SELECTED, " LIVE ");
    pen_put(&pen, STYLE_BOLD, " %s", text_basename(profile->processes.items[0]->file));
    /* How the run ended, and whether its figures are estimates, matter more than its name. */
    g_autofree char *fitted = text_fit(run, (size_t)MAX(pen_room(&pen) - 3, 0), TEXT_KEEP_END);
    pen_put(&pen, STYLE_PLAIN, "  %s", fitted);
    if (profile->peak_bytes && pen_room(&pen) >= (int)strlen(peak))
        pen_put(&pen, STYLE_PLAIN, "%s", peak);
}

static bool has_tab(const struct app *app, enum view_id view) {
    if (views[view]->key == views[app->view]->key)
        return view == app->view;
    return view_of_key(app, views[view]->key) == view;
}

static void draw_tabs(struct app *app, struct pen pen) {
    g_autofree char *who =
        menus_describe(app, app->model.who, app->model.analysis->outline.split_threads);
    bool is_all = app->model.who.kind == WHO_ALL;
    bool narrowed = !is_all && app->view != VIEW_COMPARE && app->view != VIEW_WORKERS;
    int needed = 0;
    for (enum view_id view = 0; view < VIEWS; view++)
        needed += has_tab(app, view) ? (int)strlen(views[view]->name) + 4 : 0;
    bool roomy = pen_room(&pen) >= needed + (narrowed ? MIN((int)strlen(who) + 2, 16) : 0);
    for (enum view_id view = 0; view < VIEWS; view++) {
        int start = pen.x;
        if (view == app->view)
            pen_put(&pen, STYLE_SELECTED, "[%c %s]", views[view]->key, views[view]->name);
        else if (has_tab(app, view))
            pen_put(&pen, STYLE_PLAIN, " %c %s%s", views[view]->key, roomy ? views[view]->name : "",
                    roomy ? " " : "");
        app->tabs[view] = (struct area){start, pen.y, pen.x - start, 1};
    }
    if (narrowed ||
        (is_all && app_profile(app)->threads.count > 1 && pen_room(&pen) >= (int)strlen(who) + 2))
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
    if (app->detour.metric ||
        (app->model.who.kind == WHO_PROCESS && view_applies(app, VIEW_WORKERS)))
        g_string_append(hints, "|q back");
    else if (app->view == VIEW_LEAKS && view_applies(app, VIEW_WORKERS))
        g_string_append(hints, "|7 workers");
    g_string_append(hints, app->model.query->len ? "|Esc unfilter" : "|/ filter");
    if (app_has_ranges(app))
        g_string_append(hints, app->timeline.is_set ? "|[ ] time|{ } range|0 whole" : "|[ ] time");
    if (app_profile(app)->metrics.count > 1 && !view->is_report)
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

/* A view of the metric has nothing to show, not even a zero. */
static bool is_uncounted(struct app *app) {
    return !views[app->view]->is_report && model_is_uncounted(&app->model);
}

static char *uncounted_caption(struct app *app) {
    const struct profile *profile = app_profile(app);
    return g_strdup_printf(
        "No census was taken%s by %s, so what is held is unknown.",
        model_process_count(&app->model) < profile->processes.count ? " in this process" : "",
        quantity_time(profile->ticks.items[app_selection(app)->range.last].end_ns).text);
}

/* Takes the lines that it needs off the area, up to `most`. The first paragraph is bold. */
static void draw_caption(struct app *app, struct canvas *canvas, struct area *area, int most) {
    g_autofree char *caption =
        is_uncounted(app) ? uncounted_caption(app) : views[app->view]->caption(app);
    struct pen pen = canvas_pen(canvas, area_take_top(area, most > 0), 0);
    model_matches(&app->model, FRAME_NONE); /* searches, if the view has not yet */
    if (app->model.is_query_too_costly)
        pen_put_right(&pen, STYLE_WARNING, " The filter takes too long ");
    else if (app->model.query->len && app->mode != MODE_FILTER)
        pen_put_right(&pen, STYLE_WARNING, " /%s ", app->model.query->str);
    size_t width = (size_t)MAX(pen_room(&pen) - 1, 10);
    g_auto(GStrv) paragraphs = g_strsplit(caption, "\n", -1);
    for (int i = 0, drawn = 0; paragraphs[i]; i++) {
        g_auto(GStrv) lines = text_wrap(paragraphs[i], width);
        for (char **line = lines; *line; line++, drawn++) {
            if (drawn >= most) {
                pen_put(&pen, STYLE_DIM, " ..");
                return;
            }
            if (drawn)
                pen = canvas_pen(canvas, area_take_top(area, 1), 0);
            pen_put(&pen, i ? STYLE_PLAIN : STYLE_BOLD, " %s", *line);
        }
    }
}

/* A finding's card needs more than half of a small screen, and a short list leaves it more. */
static int detail_height(struct app *app, int height) {
    if (app->view == VIEW_FLAME)
        return height * 2 / 5;
    if (app->view == VIEW_WORKERS)
        return MIN(height / 2, WORKER_DETAIL_HEIGHT);
    if (app->view != VIEW_LEAKS)
        return height / 2 + (app->view != VIEW_PEAK);
    view_subject(app); /* lists the rows */
    int rows = (int)MIN(app->tables[VIEW_LEAKS].list.count, (size_t)height);
    bool has_cards = model_leaks(&app->model)->findings.ranked.count > 0;
    int wanted = has_cards ? MIN(CARD_HEIGHT, height - LEAST_LIST_HEIGHT) : 0;
    return MAX(MAX(wanted, height / 2), height - MAX(rows, 2) - 1);
}

static struct area take_detail_area(struct app *app, const struct canvas *canvas,
                                    struct area *area) {
    const struct view *view = views[app->view];
    bool beside = canvas->width >= SIDE_BY_SIDE_WIDTH;
    bool is_telling = view->is_report || app_selection(app)->metric->is_by_path;
    bool usual = beside || canvas->height >= (is_telling ? USUAL_HEIGHT : TALL_HEIGHT);
    enum pane pane = app->panes[app->view];
    if (!view->caption || (pane == PANE_USUAL ? !usual : pane == PANE_CLOSED))
        return (struct area){0};
    if (!beside || app->view == VIEW_FLAME)
        return area_take_bottom(area, detail_height(app, area->height));
    struct area right = area_take_right(area, area->width * (app->view == VIEW_LEAKS ? 9 : 8) / 20);
    area_take_right(area, 1);
    return right;
}

static void draw_body(struct app *app, struct canvas *canvas, struct area area) {
    int height = canvas->height;
    if (views[app->view]->caption)
        draw_caption(app, canvas, &area, height >= 14 ? height / 3 : height >= 7);
    if (is_uncounted(app)) {
        app->detail_area = (struct area){0};
        return;
    }
    app->detail_area = take_detail_area(app, canvas, &area);
    view_draw(app, canvas, area);
    if (app->detail_area.height)
        detail_draw(app, canvas, app->detail_area);
}

void layout_draw(struct app *app, struct canvas *canvas) {
    struct area area = {0, 0, canvas->width, canvas->height};
    int height = canvas->height;
    app->is_unicode = canvas->unicode;
    detour_resume(app);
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
        timeline_draw(app, canvas, area_take_top(&area, CLAMP(height / 6, 3, 7)));
    if (app->mode == MODE_MENU)
        menus_draw(app, canvas, area);
    else
        draw_body(app, canvas, area);
    draw_footer(app, canvas_pen(canvas, footer, 0));
}

void layout_draw_waiting(struct canvas *canvas, const char *failure) {
    struct area area = {0, 0, canvas->width, canvas->height};
    struct pen header = canvas_pen(canvas, area_take_top(&area, 2), 0);
    struct pen footer = canvas_pen(canvas, area_take_bottom(&area, 1), 0);
    pen_put(&header, STYLE_BOLD, failure ? " Waiting for the capture" : " Reading the capture");
    draw_hints(&footer, "Q quit");
    g_auto(GStrv) lines = text_wrap(failure ? failure : "", (size_t)MAX(area.width - 2, 10));
    for (int i = 0; lines[i]; i++) {
        struct pen pen = canvas_pen(canvas, area, i);
        pen_put(&pen, STYLE_PLAIN, " %s", lines[i]);
    }
}
