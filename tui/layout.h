/* The screen around a view. As it shrinks, the parts that matter least go first. */
#pragma once

#include "tui/state.h"

void layout_draw(struct app *app, struct canvas *canvas);
