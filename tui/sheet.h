/* Lines of text that scroll: the detail pane, Info and the help. */
#pragma once

#include "tui/list.h"

struct sheet_line {
    char *text;
    size_t lead_bytes; /* the start of the text, which is bold */
    enum style style;  /* of the rest */
};

struct sheet {
    ARRAY(struct sheet_line) lines;
    struct list list;
    size_t width;
};

/* Empties it for lines of that width, and keeps how far it is scrolled. */
void sheet_begin(struct sheet *sheet, int width);
void sheet_free(struct sheet *sheet);

/* A line, which is cut if it is too long. */
void sheet_add(struct sheet *sheet, enum style style, size_t lead_bytes, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Prose, wrapped, with the label in a margin of `indent` columns. */
void sheet_add_wrapped(struct sheet *sheet, enum style style, const char *label, int indent,
                       const char *text);

/* Returns how many lines are below those in view. */
size_t sheet_draw(struct sheet *sheet, struct canvas *canvas, struct area area);
