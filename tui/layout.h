/* The screen around a view. As it shrinks, the parts that matter least go first. */
#pragma once

#include "tui/state.h"

void layout_draw(struct app *app, struct canvas *canvas);

/* Before a capture that is followed can be read. `failure` says why not; NULL while reading. */
void layout_draw_waiting(struct canvas *canvas, const char *failure);
