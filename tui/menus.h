/* Choosing one of several: a metric, or a thread or process. */
#pragma once

#include "tui/state.h"

void menus_offer_metrics(struct app *app);
void menus_offer_threads(struct app *app);

void menus_draw(struct app *app, struct canvas *canvas, struct area area);
void menus_take(struct app *app, struct input input);
void menus_close(struct app *app);

/* "all threads", "thread 0x2 (worker)" */
MUST_CHECK char *menus_describe(const struct app *app, struct who who, bool split);
