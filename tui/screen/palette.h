/* How each style looks with 256, 8 or no colours, on a light or a dark background. */
#pragma once

#include "tui/screen/canvas.h"

#include <curses.h>

/* Needs an open screen. Honours NO_COLOR. */
void palette_prepare(attr_t attributes[STYLES]);
