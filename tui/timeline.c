#include "tui/timeline.h"

#include "analysis/select/peaks.h"
#include "tui/views.h"

enum { LABEL_WIDTH = 10, USUAL_COLUMNS = 68, LEVELS = 8 };

void timeline_init(struct app *app) {
    struct range range = app_selection(app)->range;
    app->timeline = (struct timeline){.chart.width = USUAL_COLUMNS,
                                      .anchor = {range.first, range.first},
                                      .cursor = {range.last, range.last},
                                      .is_set = selection_is_ranged(app_selection(app))};
}

void timeline_free(struct timeline *timeline) {
    g_clear_pointer(&timeline->samples, g_free);
}

bool timeline_exists(const struct app *app) {
    const struct profile *profile = app_profile(app);
    return profile->ticks.count > 1 && profile_duration_ns(profile) > 0 &&
           (app_has_ranges(app) || profile->ticks.items[profile->rss_peak_tick].rss_bytes);
}

static int64_t bucket_ns(const struct app *app) {
    return MAX(profile_duration_ns(app_profile(app)) - 1, 0) / MAX(app->timeline.chart.width, 1) +
           1;
}

static int column_of(const struct app *app, size_t tick) {
    return (int)(MAX(app_profile(app)->ticks.items[tick].end_ns - 1, 0) / bucket_ns(app));
}

/* The bucket that a column shows: the ticks that end in it; if none does, the one that covers it.
 */
static struct range bucket_at(const struct app *app, int column) {
    const struct profile *profile = app_profile(app);
    struct range range;
    range.first = range.last = column > 0 ? ticks_at(profile, column * bucket_ns(app) + 1) : 0;
    while (range.last + 1 < profile->ticks.count && column_of(app, range.last + 1) <= column)
        range.last++;
    return range;
}

static void set_cursor(struct app *app, struct range cursor, bool extends) {
    struct timeline *timeline = &app->timeline;
    struct selection *selection = app_selection(app);
    timeline->cursor = cursor;
    if (!extends)
        timeline->anchor = cursor;
    timeline->is_set = true;
    selection->range = (struct range){MIN(timeline->anchor.first, cursor.first),
                                      MAX(timeline->anchor.last, cursor.last)};
    app->model.is_moment = timeline->anchor.first == cursor.first;
    if (selection->metric->timeline == TIMELINE_NONE) {
        app_say(app, "%s is known for the whole run only, so this is %s.", selection->metric->name,
                app_metric_with_ranges(app)->name);
        selection->metric = app_metric_with_ranges(app);
    }
    model_changed(&app->model, CHANGED_SCOPE);
}

static size_t peak_tick(struct app *app) {
    return peaks_tick(app_selection(app), ticks_all(app_profile(app)));
}

/* Moves by one bucket. With no cursor yet, begins at the peak. */
static void move_cursor(struct app *app, int direction, bool extends) {
    struct timeline *timeline = &app->timeline;
    if (!timeline->is_set)
        timeline->anchor = timeline->cursor = bucket_at(app, column_of(app, peak_tick(app)));
    size_t tick = direction < 0 ? MAX(timeline->cursor.first, 1) - 1
                                : MIN(timeline->cursor.last + 1, ticks_all(app_profile(app)).last);
    set_cursor(app, bucket_at(app, column_of(app, tick)), extends);
}

/* Moves both ends of a range. */
static void move_range(struct app *app, int direction) {
    struct timeline *timeline = &app->timeline;
    struct range range = app_selection(app)->range, other = timeline->anchor;
    if (direction < 0 ? range.first == 0 : range.last == ticks_all(app_profile(app)).last)
        return;
    size_t tick = direction < 0 ? other.first - 1 : other.last + 1;
    timeline->anchor = bucket_at(app, column_of(app, tick));
    move_cursor(app, direction, true);
}

static void go_to_tick(struct app *app, size_t tick) {
    const struct metric *peak = profile_metric(app_profile(app), METRIC_PEAK);
    app_selection(app)->metric = peak ? peak : app_selection(app)->metric;
    set_cursor(app, (struct range){tick, tick}, false);
    if (!views[app->view]->is_tree && app->view != VIEW_FUNCTIONS && app->view != VIEW_COMPARE)
        view_switch(app, VIEW_TREE);
}

static void clear(struct app *app) {
    app->timeline.is_set = app->model.is_moment = false;
    app_selection(app)->range = ticks_all(app_profile(app));
    model_changed(&app->model, CHANGED_SCOPE);
}

static bool take_mouse(struct app *app, struct input input) {
    struct timeline *timeline = &app->timeline;
    bool pressed = input.key == INPUT_PRESS && area_has(timeline->chart, input.x, input.y);
    bool released = input.key == INPUT_RELEASE && timeline->is_dragging;
    if (!pressed && !released)
        return false;
    timeline->is_dragging = pressed;
    set_cursor(app, bucket_at(app, input.x - timeline->chart.x), released);
    return true;
}

bool timeline_take(struct app *app, struct input input) {
    const struct profile *profile = app_profile(app);
    int key = input.key;
    if (!app_has_ranges(app))
        return false;
    if ((key == '[' || key == ']') && app->timeline.is_set && !app->model.is_moment)
        move_range(app, key == '[' ? -1 : 1);
    else if (key == '[' || key == ']' || key == '{' || key == '}')
        move_cursor(app, key == '[' || key == '{' ? -1 : 1, key == '{' || key == '}');
    else if (key == 'p' && profile->peak_bytes)
        go_to_tick(app, peak_tick(app));
    else if (key == 'P' && profile->ticks.items[profile->rss_peak_tick].rss_bytes)
        go_to_tick(app, profile->rss_peak_tick);
    else if ((key == '0' || key == INPUT_ESCAPE) && app->timeline.is_set)
        clear(app);
    else
        return take_mouse(app, input);
    return true;
}

struct bucket_figures {
    int64_t value, rss_bytes;
};

/* The highest point of the heap or of a level, or the sum of the samples. */
static struct bucket_figures figures_of(struct app *app, struct range range) {
    struct timeline *timeline = &app->timeline;
    const struct selection *selection = app_selection(app);
    bool sampled = selection->metric->timeline == TIMELINE_SAMPLES;
    if (sampled && timeline->sampled != selection->metric) {
        g_free(timeline->samples);
        timeline->samples = selection_by_tick(selection->profile, selection->metric);
        timeline->sampled = selection->metric;
    }
    struct bucket_figures figures = {0};
    for (size_t tick = range.first; tick <= range.last; tick++) {
        const struct epoch *epoch = &selection->profile->ticks.items[tick];
        int64_t value = sampled ? timeline->samples[tick] : epoch->peak_bytes;
        figures.value = sampled && selection->metric->rule == RULE_SUM ? figures.value + value
                                                                       : MAX(figures.value, value);
        figures.rss_bytes = MAX(figures.rss_bytes, epoch->rss_bytes);
    }
    return figures;
}

static void draw_column(struct canvas *canvas, struct area area, double share, enum style style) {
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[] = {" ", "_", "_", ".", ".", ":", ":", "#", "#"};
    int level = share > 0 ? MAX((int)(share * area.height * LEVELS + 0.5), 1) : 0;
    for (int line = area.height - 1; line >= 0; line--, level -= LEVELS) {
        struct pen pen = canvas_pen(canvas, area, line);
        pen_fill(&pen, style, blocks[CLAMP(level, 0, LEVELS)], marks[CLAMP(level, 0, LEVELS)]);
    }
}

/* Marks the columns, and writes the text on whichever side has more room. */
static void draw_axis(struct app *app, struct pen pen, struct range range, const char *text) {
    int first = column_of(app, range.first), last = column_of(app, range.last);
    struct pen before = pen_take(&pen, first), marked = pen_take(&pen, last - first + 1);
    pen_fill(&marked, STYLE_BOLD, first == last ? "▲" : "━", first == last ? "^" : "=");
    if (pen_room(&before) > pen_room(&pen))
        pen_put_right(&before, STYLE_BOLD, "%s ", text);
    else
        pen_put(&pen, STYLE_BOLD, " %s", text);
    struct quantity duration = quantity_time(profile_duration_ns(app_profile(app)));
    if (pen_room(&before) > 3)
        pen_put(&before, STYLE_DIM, "0 s");
    if (pen_room(&pen) > (int)strlen(duration.text))
        pen_put_right(&pen, STYLE_DIM, "%s", duration.text);
}

static char *describe(struct app *app, struct range range, bool is_heap) {
    const struct profile *profile = app_profile(app);
    struct quantity end = quantity_time(profile->ticks.items[range.last].end_ns);
    if (!app->timeline.is_set)
        return g_strdup_printf(is_heap ? "peak %s" : "most at %s", end.text);
    if (!app->model.is_moment)
        return g_strdup_printf("%s to %s", quantity_time(ticks_start_ns(profile, range.first)).text,
                               end.text);
    struct bucket_figures figures = figures_of(app, range);
    GString *text = g_string_new(end.text);
    if (is_heap)
        g_string_append_printf(text, ", heap %s", quantity_size(figures.value).text);
    if (figures.rss_bytes)
        g_string_append_printf(text, ", RSS %s", quantity_size(figures.rss_bytes).text);
    return g_string_free(text, FALSE);
}

void timeline_draw(struct app *app, struct canvas *canvas, struct area area) {
    struct timeline *timeline = &app->timeline;
    const struct selection *selection = app_selection(app);
    area_take_right(&area, 1);
    timeline->chart = area_take_right(&area, area.width - LABEL_WIDTH);
    struct area chart = timeline->chart, axis = area_take_bottom(&chart, 1);
    if (chart.width == 0)
        return;
    g_autofree struct bucket_figures *columns = memory_new(struct bucket_figures, chart.width);
    struct bucket_figures most = {0};
    for (int x = 0; x < chart.width; x++) {
        columns[x] = figures_of(app, bucket_at(app, x));
        most.value = MAX(most.value, columns[x].value);
        most.rss_bytes = MAX(most.rss_bytes, columns[x].rss_bytes);
    }
    bool sampled = selection->metric->timeline == TIMELINE_SAMPLES,
         is_heap = most.value && !sampled;
    struct range range = selection->range;
    for (int x = 0; x < chart.width; x++) {
        bool inside = x >= column_of(app, range.first) && x <= column_of(app, range.last);
        double share = most.value ? (double)columns[x].value / (double)most.value
                                  : (double)columns[x].rss_bytes / (double)MAX(most.rss_bytes, 1);
        draw_column(canvas, (struct area){chart.x + x, chart.y, 1, chart.height}, share,
                    inside || !timeline->is_set ? STYLE_ACCENT : STYLE_DIM);
    }
    struct pen top = canvas_pen(canvas, area, 0),
               name = canvas_pen(canvas, area, chart.height > 1 ? 1 : -1);
    pen_put_right(&top, STYLE_DIM, "%s ",
                  (most.value && sampled ? quantity_in(selection->metric->unit, most.value)
                                         : quantity_size(most.value ? most.value : most.rss_bytes))
                      .text);
    pen_put_right(&name, STYLE_DIM, "%s ",
                  is_heap      ? "heap"
                  : most.value ? selection->metric->name
                               : "RSS");
    if (!timeline->is_set) {
        int highest = 0;
        for (int x = 0; x < chart.width; x++)
            highest = columns[x].value > columns[highest].value ? x : highest;
        range.last = is_heap ? selection->profile->peak_tick : bucket_at(app, highest).last;
        range.first = range.last = most.value ? range.last : selection->profile->rss_peak_tick;
    }
    g_autofree char *text = describe(app, range, is_heap);
    draw_axis(app, canvas_pen(canvas, axis, 0), range, text);
}
