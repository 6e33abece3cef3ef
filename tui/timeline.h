/* The chart of the run, and the cursor and range on it that every view follows. */
#pragma once

#include "model/ticks.h"
#include "tui/screen/canvas.h"
#include "tui/screen/input.h"

struct app;

struct timeline {
    struct area chart;   /* as last drawn; a step in time is one of its columns */
    struct range anchor; /* the end of the range that stays, and the one that moves */
    struct range cursor;
    bool is_set; /* otherwise the range is the whole run */
    bool is_dragging;
    const struct metric *sampled; /* that `samples` is of */
    int64_t *samples;             /* by tick */
};

void timeline_init(struct app *app);
void timeline_free(struct timeline *timeline);

/* Whether there is anything to draw, and whether any metric takes a range. */
bool timeline_exists(const struct app *app);
bool timeline_has_ranges(const struct app *app);

void timeline_draw(struct app *app, struct canvas *canvas, struct area area);

/* Gives false for an input that means nothing here. */
bool timeline_take(struct app *app, struct input input);
