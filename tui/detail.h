/* The pane about what is selected: its figures, source, callers and callees, and heaviest stack. */
#pragma once

#include "tui/state.h"

void detail_draw(struct app *app, struct canvas *canvas, struct area area);

/* The frame whose source goes with the subject. A whole function has no line of its own, so it is
 * the function's frame in its heaviest stack. Fills in subject->site. */
uint32_t detail_line_frame(struct app *app, struct subject *subject);
