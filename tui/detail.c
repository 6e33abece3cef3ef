#include "tui/detail.h"

#include "tui/views.h"

enum { MOST_NEIGHBOURS = 5, MOST_PARTS = 3 };

uint32_t detail_line_frame(struct app *app, struct subject *subject) {
    struct model *model = &app->model;
    if (subject->site != NO_SITE)
        return subject->frame;
    uint32_t found = subject->frame;
    id_array frames = {0};
    subject->site = model_heaviest_site(model, subject->frame);
    if (subject->site != NO_SITE)
        model_unwind(model, subject->site, &frames);
    for (size_t i = 0; i < frames.count; i++)
        if (model_function(model, frames.items[i]) == subject->frame)
            found = frames.items[i];
    array_free(&frames);
    return found;
}

static void add_remainder(struct app *app, size_t count) {
    if (count)
        sheet_add(&app->detail, STYLE_DIM, 0, "%21sand %zu more (a lists all)", "", count);
}

static void add_neighbours(struct app *app, uint32_t function) {
    static const char *const verbs[2][2] = {{"called by", "calls"}, {"held by", "holds"}};
    bool by_path = app_selection(app)->metric->is_by_path;
    function_rows sides[2] = {0};
    model_neighbours(&app->model, function, &sides[0], &sides[1]);
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
        size_t shown = MIN(sides[side].count, app->lists_all ? SIZE_MAX : MOST_NEIGHBOURS);
        for (size_t i = 0; i < shown; i++) {
            const struct function_row *row = &sides[side].items[i];
            g_autofree char *before = g_strdup_printf("%-9s %9s  ", i ? "" : verbs[by_path][side],
                                                      view_value(app, row->total.value).text);
            notes_add_label(app, before, row->frame, "");
        }
        add_remainder(app, sides[side].count - shown);
        array_free(&sides[side]);
    }
}

static void add_parts(struct app *app, const char *title, const holding_parts *parts, bool lines) {
    size_t shown = app->lists_all ? parts->count : MIN(parts->count, MOST_PARTS);
    for (size_t i = 0; i < shown; i++) {
        struct holding_part part = parts->items[i];
        g_autofree char *before =
            g_strdup_printf("%-9s %9s  ", i ? "" : title, quantity_size(part.amount.value).text);
        if (lines)
            notes_add_label(app, before, part.key, "");
        else
            sheet_add(&app->detail, STYLE_PLAIN, 0, "%s%s %s", before,
                      quantity_count(part.amount.count).text,
                      profile_name(app_profile(app), part.key));
    }
    add_remainder(app, parts->count - shown);
}

static void add_holding(struct app *app, uint32_t step) {
    struct holding holding = holdings_at(model_holdings(&app->model), step);
    if (holding.is_compared)
        notes_add_sentence(app, "%s at the first census, %s at the last%s",
                           quantity_size(holding.first.value).text,
                           quantity_size(holding.last.value).text,
                           holding.is_rising ? ", and still rising" : "");
    add_parts(app, "holding", &holding.types, false);
    add_parts(app, "made at", &holding.lines, true);
    holding_free(&holding);
}

static void add_lines(struct app *app, struct subject subject) {
    bool is_step = census_is_step(&app_profile(app)->catalog, subject.frame);
    if (is_step)
        add_holding(app, subject.frame);
    if (subject.site == NO_SITE)
        add_neighbours(app, subject.frame);
    uint32_t frame = detail_line_frame(app, &subject);
    notes_add_source(app, frame);
    if (subject.site != NO_SITE && !is_step)
        notes_add_stack(app, subject.site, frame);
}

void detail_draw(struct app *app, struct canvas *canvas, struct area area) {
    struct subject subject = view_subject(app);
    struct pen rule = canvas_pen(canvas, area_take_top(&area, 1), 0), lead = pen_take(&rule, 2);
    area_take_right(&area, 1);
    area = area_take_right(&area, area.width - 1);
    size_t row = app->tables[app->view].twin;
    if (subject.frame != app->detailed.frame || row != app->detailed.row)
        app->detail.list = (struct list){0};
    app->detailed.frame = subject.frame;
    app->detailed.row = row;
    sheet_begin(&app->detail, area.width);
    if (views[app->view]->describe)
        views[app->view]->describe(app);
    else if (subject.frame)
        add_lines(app, subject);
    size_t below = sheet_draw(&app->detail, canvas, area);
    pen_fill(&lead, STYLE_DIM, "─", "-");
    if (below)
        pen_put_right(&rule, STYLE_DIM, " J: %zu more ", below);
    if (subject.frame) {
        pen_take(&rule, 1);
        view_put_label(app, &rule, subject.frame, 0);
        pen_take(&rule, 1);
    }
    pen_fill(&rule, STYLE_DIM, "─", "-");
}
