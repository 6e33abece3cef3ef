/* What the user has done in one app, done again in that of a later reading. No id is the same in
 * both, so each goes by what it stands for. */
#pragma once

#include "tui/state.h"

/* What the figures depend on: the metric, the range, the threads, the folds and the filter. */
void carry_choices(struct app *to, struct app *from);

/* The view, and the selection, zoom and scrolling in each. It outdates no figure. */
void carry_places(struct app *to, struct app *from);
