#include "tui/table.h"

#include "render/wording.h"
#include "tui/cells.h"

enum { MARK_WIDTH = 2, GAP = 1 };

struct sorting {
    struct app *app;
    const struct table_source *source;
    const struct column *column; /* NULL: by name */
};

static struct quantity title_of(struct app *app, const struct table_source *source,
                                const struct column *column) {
    if (source->ends_with_counts && !column[1].title)
        return wording_counts_heading(app_selection(app)->metric);
    struct quantity title;
    g_strlcpy(title.text, column->title, sizeof title.text);
    return title;
}

static bool is_left_out(struct app *app, const struct table_source *source,
                        const struct column *column) {
    return source->ends_with_counts && !column[1].title &&
           !metric_has_counts(app_selection(app)->metric);
}

/* `s` goes through the columns that sort, and then the names. */
static const struct column *sort_column(struct app *app, const struct table *table,
                                        const struct table_source *source) {
    size_t count = 0;
    for (const struct column *column = source->columns; column->title; column++)
        count += column->key && !is_left_out(app, source, column);
    size_t left = table->sort % (count + 1);
    for (const struct column *column = source->columns; column->title; column++)
        if (column->key && !is_left_out(app, source, column) && left-- == 0)
            return column;
    return NULL;
}

static int compare_rows(const void *left, const void *right, void *context) {
    const struct sorting *by = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct catalog *catalog = &app_profile(by->app)->catalog;
    int order = by->column ? ORDER(by->column->key(by->app, b), by->column->key(by->app, a))
                           : strcmp(catalog_function(catalog, by->source->frame(by->app, a)),
                                    catalog_function(catalog, by->source->frame(by->app, b)));
    return order ? order : ORDER(a, b);
}

static size_t placed_row(struct app *app, const struct table *table,
                         const struct table_source *source) {
    size_t found = NO_TABLE_ROW;
    for (size_t row = 0, twins = 0, count = source->count(app); row < count; row++)
        if (source->frame(app, row) == table->frame && twins++ <= table->twin)
            found = row;
    return found;
}

static void keep_place(struct app *app, const struct table_source *source, size_t row) {
    struct table *table = &app->tables[app->view];
    table->has_place = true;
    table->frame = source->frame(app, row);
    table->twin = 0;
    while (row-- > 0)
        table->twin += source->frame(app, row) == table->frame;
}

static struct table *arranged(struct app *app, const struct table_source *source) {
    struct table *table = &app->tables[app->view];
    if (table->is_sorted && table->generation == app->model.generation)
        return table;
    table->is_sorted = true;
    table->generation = app->model.generation;
    table->order.count = 0;
    for (size_t row = 0, count = source->count(app); row < count; row++)
        if (source->is_listed ? source->is_listed(app, row)
                              : model_matches(&app->model, source->frame(app, row)))
            array_push(&table->order, (uint32_t)row);
    array_sort(&table->order, compare_rows,
               (&(struct sorting){app, source, sort_column(app, table, source)}));
    table->list.count = table->order.count;
    table->list.cursor = 0;
    size_t wanted = table->has_place ? placed_row(app, table, source) : NO_TABLE_ROW;
    for (size_t i = 0; i < table->order.count; i++)
        if (table->order.items[i] == wanted)
            table->list.cursor = i;
    return table;
}

void table_reset(struct app *app, uint32_t frame) {
    struct table *table = &app->tables[app->view];
    table->has_place = frame != FRAME_NONE;
    table->frame = frame;
    table->twin = 0;
    table->is_sorted = false;
}

void table_select(struct app *app, const struct table_source *source, size_t row) {
    keep_place(app, source, row);
    app->tables[app->view].is_sorted = false;
}

size_t table_selected(struct app *app, const struct table_source *source) {
    struct table *table = arranged(app, source);
    return table->order.count ? table->order.items[table->list.cursor] : NO_TABLE_ROW;
}

bool table_take(struct app *app, const struct table_source *source, struct input input) {
    struct table *table = arranged(app, source);
    if (input.key == 's') {
        table->sort++;
        table_reset(app, FRAME_NONE);
        return true;
    }
    if (!table->order.count || !list_move(&table->list, input))
        return false;
    keep_place(app, source, table->order.items[table->list.cursor]);
    app->has_chosen = true;
    return true;
}

static void draw_titles(struct app *app, const struct table *table,
                        const struct table_source *source, struct pen pen) {
    const struct column *sorted = sort_column(app, table, source);
    const char *arrow = pen.canvas->unicode ? "▾" : " v";
    int width = pen_room(&pen);
    pen_take(&pen, MARK_WIDTH);
    for (const struct column *column = source->columns; column->title; column++) {
        if (width < column->least_table_width || is_left_out(app, source, column))
            continue;
        struct pen cell = pen_take(&pen, column->width);
        (column->left_aligned ? pen_put : pen_put_right)(
            &cell, column == sorted ? STYLE_BOLD : STYLE_DIM, "%s%s",
            title_of(app, source, column).text, column == sorted ? arrow : "");
        pen_take(&pen, GAP);
    }
    const char *usual = app_selection(app)->metric->is_by_path ? "PATH" : "FUNCTION";
    pen_put(&pen, sorted ? STYLE_DIM : STYLE_BOLD, " %s%s",
            source->label_title ? source->label_title : usual, sorted ? "" : arrow);
}

static void draw_row(struct app *app, const struct table_source *source, size_t row,
                     struct pen pen) {
    int width = pen_room(&pen);
    pen_take(&pen, MARK_WIDTH);
    for (const struct column *column = source->columns; column->title; column++) {
        if (width < column->least_table_width || is_left_out(app, source, column))
            continue;
        struct pen cell = pen_take(&pen, column->width);
        column->draw(app, row, &cell);
        pen_take(&pen, GAP);
    }
    pen_take(&pen, GAP);
    if (source->label)
        source->label(app, row, &pen);
    else
        view_put_label(app, &pen, source->frame(app, row), 0);
}

void table_draw(struct app *app, const struct table_source *source, struct canvas *canvas,
                struct area area) {
    struct table *table = arranged(app, source);
    struct list *list = &table->list;
    struct pen titles = canvas_pen(canvas, area_take_top(&area, area.height > 2), 0);
    list_place(list, area);
    draw_titles(app, table, source, titles);
    if (list->count > (size_t)area.height && pen_room(&titles) >= 70)
        pen_put_right(&titles, STYLE_DIM, "%zu/%zu ", list->cursor + 1, list->count);
    for (size_t at = list->top; at < MIN(list->count, list->top + (size_t)area.height); at++) {
        draw_row(app, source, table->order.items[at],
                 canvas_pen(canvas, area, (int)(at - list->top)));
        list_mark(list, canvas, at);
    }
    struct pen first = canvas_pen(canvas, area, 0);
    if (!list->count)
        pen_put(&first, STYLE_DIM, "  %s",
                app->model.query->len ? "Nothing matches the filter." : source->if_empty);
}
