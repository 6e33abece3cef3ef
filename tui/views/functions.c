/* Own and total amounts by function. */
#include "tui/view.h"

static const struct function_row *row_at(struct app *app, size_t row) {
    return &model_functions(&app->model)->items[row];
}

static int64_t own_key(struct app *app, size_t row) {
    return magnitude(row_at(app, row)->own.value);
}

static int64_t total_key(struct app *app, size_t row) {
    return magnitude(row_at(app, row)->total.value);
}

static int64_t count_key(struct app *app, size_t row) {
    return magnitude(row_at(app, row)->total.count);
}

static void draw_amount(struct app *app, int64_t value, struct pen *pen) {
    struct pen size = pen_take(pen, 9);
    pen_put_right(&size, value ? STYLE_PLAIN : STYLE_DIM, "%s", view_value(app, value).text);
    if (value)
        pen_put_right(pen, STYLE_DIM, "%s", view_share(app, value).text);
}

static void draw_own(struct app *app, size_t row, struct pen *pen) {
    draw_amount(app, row_at(app, row)->own.value, pen);
}

static void draw_total(struct app *app, size_t row, struct pen *pen) {
    draw_amount(app, row_at(app, row)->total.value, pen);
}

static void draw_count(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_DIM, "%s", quantity_count(row_at(app, row)->total.count).text);
}

static size_t count(struct app *app) {
    return model_functions(&app->model)->count;
}

static uint32_t frame_at(struct app *app, size_t row) {
    return row_at(app, row)->frame;
}

static const struct table_source source = {
    .columns = (const struct column[]){{"OWN", 14, 0, false, draw_own, own_key},
                                       {"TOTAL", 14, 50, false, draw_total, total_key},
                                       {"", 12, 76, false, draw_count, count_key},
                                       {0}},
    .count = count,
    .frame = frame_at,
    .ends_with_counts = true,
    .if_empty = "There is nothing in this selection.",
};

const struct view functions_view = {
    .name = "Functions",
    .key = '4',
    .page_tab = "functions",
    .table = &source,
    .caption = view_caption,
};
