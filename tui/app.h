/* The terminal UI without a terminal: inputs go in and a canvas comes out.
 *
 * Its layers, each of which includes only those after it: app; layout; actions; menus, detail and
 * timeline; views (the table of them); views/; view and leak_notes; table; cells, notes and detour;
 * state; model, sheet and list; rows and holdings; screen/. */
#pragma once

#include "tui/layout.h"

void app_init(struct app *app, struct analysis *analysis, const struct app_options *options);
void app_free(struct app *app);

void app_take(struct app *app, struct input input);
