/* The chart of the run, and the cursor and range on it that every view follows. */
#pragma once

#include "tui/state.h"

void timeline_init(struct app *app);
void timeline_free(struct timeline *timeline);

/* Whether there is anything to draw. */
bool timeline_exists(const struct app *app);

void timeline_draw(struct app *app, struct canvas *canvas, struct area area);

/* Gives false for an input that means nothing here. */
bool timeline_take(struct app *app, struct input input);
