#include "tui/timeline.h"

#include "analysis/select/peaks.h"
#include "tui/views.h"

enum { LABEL_WIDTH = 12 /* besides the name of the RSS */, USUAL_COLUMNS = 64, LEVELS = 8 };

void timeline_init(struct app *app) {
    struct range range = app_selection(app)->range;
    app->timeline = (struct timeline){.chart.width = USUAL_COLUMNS,
                                      .anchor = {range.first, range.first},
                                      .cursor = {range.last, range.last},
                                      .is_set = selection_is_ranged(app_selection(app))};
}

void timeline_free(struct timeline *timeline) {
    g_clear_pointer(&timeline->samples, g_free);
    g_clear_pointer(&timeline->sums, g_free);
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
    timeline->is_set = timeline->is_moved = true;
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
        view_switch(app, view_applies(app, VIEW_PEAK) ? VIEW_PEAK : VIEW_TREE);
}

static void clear(struct app *app) {
    app->timeline.is_moved = true;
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

static size_t rss_peak_tick(struct app *app) {
    g_autofree struct epoch *sums = rss_timeline(app_selection(app));
    size_t highest = 0;
    for (size_t tick = 1; tick < app_profile(app)->ticks.count; tick++)
        highest = sums[tick].rss_bytes > sums[highest].rss_bytes ? tick : highest;
    return highest;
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
        go_to_tick(app, rss_peak_tick(app));
    else if ((key == '0' || key == INPUT_ESCAPE) && app->timeline.is_set)
        clear(app);
    else
        return take_mouse(app, input);
    return true;
}

/* The curves, from the top. Each has lines and a scale of its own. */
enum strip { STRIP_METRIC, STRIP_HEAP, STRIP_RSS, STRIPS };

static int64_t *samples_of_chosen(const struct selection *selection) {
    struct profile chosen = *selection->profile;
    memset(&chosen.processes, 0, sizeof chosen.processes);
    for (size_t i = 0; i < selection->profile->processes.count; i++)
        if (filter_has_process(&selection->filter, i))
            array_push(&chosen.processes, selection->profile->processes.items[i]);
    int64_t *samples = selection_by_tick(&chosen, selection->metric);
    array_free(&chosen.processes);
    return samples;
}

static void need_curves(struct app *app) {
    struct timeline *timeline = &app->timeline;
    const struct selection *selection = app_selection(app);
    bool is_sampled = selection->metric->timeline == TIMELINE_SAMPLES &&
                      !(views[app->view]->is_report && app_profile(app)->peak_bytes);
    const struct metric *sampled = is_sampled ? selection->metric : NULL;
    if (timeline->sums && timeline->sampled == sampled && timeline->who.id == app->model.who.id &&
        timeline->who.kind == app->model.who.kind)
        return;
    timeline_free(timeline);
    timeline->sums = rss_timeline(selection);
    timeline->samples = sampled ? samples_of_chosen(selection) : NULL;
    timeline->sampled = sampled;
    timeline->who = app->model.who;
}

static int64_t value_at(const struct timeline *timeline, enum strip strip, size_t tick) {
    if (strip == STRIP_METRIC)
        return timeline->samples ? timeline->samples[tick] : 0;
    return strip == STRIP_HEAP ? timeline->sums[tick].peak_bytes : timeline->sums[tick].rss_bytes;
}

/* The highest point of a level, or the sum of the samples. */
static int64_t value_in(const struct timeline *timeline, enum strip strip, struct range range) {
    bool adds_up =
        strip == STRIP_METRIC && timeline->sampled && timeline->sampled->rule == RULE_SUM;
    int64_t value = 0;
    for (size_t tick = range.first; tick <= range.last; tick++)
        value = adds_up ? value + value_at(timeline, strip, tick)
                        : MAX(value, value_at(timeline, strip, tick));
    return value;
}

static size_t highest_tick(const struct app *app, enum strip strip) {
    size_t highest = 0;
    for (size_t tick = 1; tick < app_profile(app)->ticks.count; tick++)
        if (value_at(&app->timeline, strip, tick) > value_at(&app->timeline, strip, highest))
            highest = tick;
    return highest;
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

/* Marks the columns, and writes the text on whichever side has more room. The pen has the columns
 * of the labels too. */
static void draw_axis(struct app *app, struct pen pen, struct range range, const char *text) {
    int first = column_of(app, range.first), last = column_of(app, range.last);
    int margin = app->timeline.chart.x - pen.x;
    struct pen before = pen_take(&pen, margin + first), marked = pen_take(&pen, last - first + 1);
    pen_fill(&marked, STYLE_BOLD, first == last ? "▲" : "━", first == last ? "^" : "=");
    if (pen_room(&pen) <= (int)strlen(text) || pen_room(&before) - margin > pen_room(&pen))
        pen_put_right(&before, STYLE_BOLD, "%s ", text);
    else
        pen_put(&pen, STYLE_BOLD, " %s", text);
    struct quantity duration = quantity_time(profile_duration_ns(app_profile(app)));
    pen_take(&before, margin);
    if (pen_room(&before) > 3)
        pen_put(&before, STYLE_DIM, "0 s");
    if (pen_room(&pen) > (int)strlen(duration.text))
        pen_put_right(&pen, STYLE_DIM, "%s", duration.text);
}

static const char *rss_name(const struct app *app) {
    return model_process_count(&app->model) > 1 ? "RSS sum" : "RSS";
}

static char *describe(struct app *app, struct range range) {
    const struct profile *profile = app_profile(app);
    struct quantity end = quantity_time(profile->ticks.items[range.last].end_ns);
    if (!app->model.is_moment)
        return g_strdup_printf("%s to %s", quantity_time(ticks_start_ns(profile, range.first)).text,
                               end.text);
    int64_t heap = value_in(&app->timeline, STRIP_HEAP, range);
    int64_t rss = value_in(&app->timeline, STRIP_RSS, range);
    GString *text = g_string_new(end.text);
    if (heap)
        g_string_append_printf(text, ", heap up to %s", quantity_size(heap).text);
    if (rss)
        g_string_append_printf(text, ", %s %s", rss_name(app), quantity_size(rss).text);
    return g_string_free(text, FALSE);
}

/* The area has the label's columns too. Returns the column that is highest. */
static int draw_strip(struct app *app, struct canvas *canvas, struct area area, enum strip strip) {
    const struct timeline *timeline = &app->timeline;
    struct range range = app_selection(app)->range;
    struct area chart = area_take_right(&area, timeline->chart.width);
    g_autofree int64_t *values = memory_new(int64_t, chart.width);
    int highest = 0;
    for (int x = 0; x < chart.width; x++) {
        values[x] = value_in(timeline, strip, bucket_at(app, x));
        highest = values[x] > values[highest] ? x : highest;
    }
    for (int x = 0; x < chart.width; x++) {
        bool inside = x >= column_of(app, range.first) && x <= column_of(app, range.last);
        enum style style = strip == STRIP_RSS ? STYLE_DOWN : STYLE_ACCENT;
        draw_column(canvas, (struct area){chart.x + x, chart.y, 1, chart.height},
                    (double)values[x] / (double)MAX(values[highest], 1),
                    inside || !timeline->is_set ? style : STYLE_DIM);
    }
    struct pen label = canvas_pen(canvas, area, 0);
    const char *unit = strip == STRIP_METRIC ? timeline->sampled->unit : "bytes";
    pen_put_right(&label, STYLE_DIM, " %s ", quantity_in(unit, values[highest]).text);
    if (strip == STRIP_METRIC && pen_room(&label) <= (int)strlen(timeline->sampled->name) &&
        area.height > 1)
        label = canvas_pen(canvas, area, 1);
    pen_put(&label, STYLE_DIM, " %s",
            strip == STRIP_METRIC ? timeline->sampled->name
            : strip == STRIP_HEAP ? "heap"
                                  : rss_name(app));
    return highest;
}

void timeline_draw(struct app *app, struct canvas *canvas, struct area area) {
    struct timeline *timeline = &app->timeline;
    need_curves(app);
    area_take_right(&area, 1);
    struct area label = area;
    timeline->chart =
        area_take_right(&label, area.width - (int)strlen(rss_name(app)) - LABEL_WIDTH);
    struct area axis = area_take_bottom(&area, 1);
    if (timeline->chart.width == 0)
        return;
    enum strip shown[STRIPS] = {STRIP_HEAP};
    int count = 0, highest = 0;
    for (enum strip strip = 0; strip < STRIPS && count < area.height; strip++)
        if (value_at(timeline, strip, highest_tick(app, strip)) > 0)
            shown[count++] = strip;
    for (int i = count - 1; i >= 0; i--) /* the first gets any odd line */
        highest = draw_strip(app, canvas, area_take_bottom(&area, area.height / (i + 1)), shown[i]);
    struct range range = app_selection(app)->range;
    if (!timeline->is_set)
        range.first = range.last =
            shown[0] == STRIP_METRIC ? bucket_at(app, highest).last : highest_tick(app, shown[0]);
    g_autofree char *text =
        timeline->is_set
            ? describe(app, range)
            : g_strdup_printf(shown[0] == STRIP_HEAP ? "peak %s" : "most at %s",
                              quantity_time(app_profile(app)->ticks.items[range.last].end_ns).text);
    draw_axis(app, canvas_pen(canvas, axis, 0), range, text);
}
