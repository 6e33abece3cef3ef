/* The list that most views are: columns of figures, then a frame. It sorts and filters, and keeps
 * its cursor on the same frame when the rows change. */
#pragma once

#include "tui/state.h"

#define NO_TABLE_ROW SIZE_MAX

struct column {
    const char *title;
    int width;
    int least_table_width; /* it is left out of a narrower table */
    bool left_aligned;
    void (*draw)(struct app *app, size_t row, struct pen *pen);
    int64_t (*key)(struct app *app, size_t row); /* largest first; NULL if it does not sort */
};

struct table_source {
    const struct column *columns; /* ends with one without a title */
    size_t (*count)(struct app *app);
    uint32_t (*frame)(struct app *app, size_t row);
    bool (*is_listed)(struct app *app, size_t row);              /* NULL: if it matches the query */
    void (*label)(struct app *app, size_t row, struct pen *pen); /* NULL: the frame's */
    bool ends_with_counts; /* its last column is named by the metric, or left out if it has none */
    const char *label_title; /* NULL: FUNCTION, or PATH */
    const char *if_empty;
};

void table_draw(struct app *app, const struct table_source *source, struct canvas *canvas,
                struct area area);
bool table_take(struct app *app, const struct table_source *source, struct input input);

/* The source's row that the cursor is on, or NO_TABLE_ROW. */
size_t table_selected(struct app *app, const struct table_source *source);

/* For when the source has other rows. Puts the cursor on that frame, or else on the first row. */
void table_reset(struct app *app, uint32_t frame);

/* Puts the cursor on one of the source's rows. */
void table_select(struct app *app, const struct table_source *source, size_t row);
