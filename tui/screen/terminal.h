/* The terminal, through ncurses. It is put back as it was however the program ends. */
#pragma once

#include "base/error.h"
#include "tui/screen/canvas.h"
#include "tui/screen/input.h"

/* Whether there is a terminal to draw on. Changes nothing, so it can come before a long read. */
MUST_CHECK bool terminal_check(struct error *err);

MUST_CHECK bool terminal_open(struct error *err);
void terminal_close(void);

/* Makes the canvas blank, and as large as the terminal. */
void terminal_clear(struct canvas *canvas);
void terminal_show(const struct canvas *canvas);

enum { TERMINAL_FOR_EVER = -1 };

/* Gives INPUT_NOTHING if no input comes in that time. */
struct input terminal_read(int wait_ms);

/* Lends the terminal to a program until it ends. No shell sees the words. */
MUST_CHECK bool terminal_run(char **words, struct error *err);
