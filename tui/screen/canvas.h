/* A screen as a grid of cells. Views draw here; only terminal.c knows ncurses. */
#pragma once

#include "base/array.h"

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_SELECTED,
    STYLE_ACCENT,
    STYLE_UP,
    STYLE_DOWN,
    STYLE_WARNING,
    STYLE_BAR_MINE,
    STYLE_BAR_PACKAGE,
    STYLE_BAR_STDLIB,
    STYLE_BAR_NATIVE,
    STYLE_BAR_NONE,
    STYLE_BAR_UP,
    STYLE_BAR_DOWN,
    STYLES
};

struct cell {
    char text[15]; /* a character and those that combine with it; "" after a wide one */
    uint8_t style;
};

struct canvas {
    int width, height;
    bool unicode; /* otherwise whatever is not ASCII shows as question marks */
    ARRAY(struct cell) cells;
};

struct area {
    int x, y, width, height;
};

/* Writes along one line, and drops what does not fit. */
struct pen {
    struct canvas *canvas;
    int x, y, end;
};

void canvas_clear(struct canvas *canvas, int width, int height);
void canvas_free(struct canvas *canvas);

static inline struct cell *canvas_cell(const struct canvas *canvas, int x, int y) {
    return &canvas->cells.items[(size_t)y * (size_t)canvas->width + (size_t)x];
}

/* At the start of a line of the area. Outside it, the pen has no room. */
struct pen canvas_pen(struct canvas *canvas, struct area area, int line);

static inline int pen_room(const struct pen *pen) {
    return MAX(pen->end - pen->x, 0);
}

/* A pen for the next `width` columns, which this one moves past. */
struct pen pen_take(struct pen *pen, int width);

/* Control characters are escaped, and text that is cut ends with dots. */
void pen_put(struct pen *pen, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, against the right end. */
void pen_put_right(struct pen *pen, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Repeats one narrow character to the end. */
void pen_fill(struct pen *pen, enum style style, const char *unicode, const char *ascii);

/* Gives a style to the rest of the line, keeping its text. */
void pen_restyle(struct pen pen, enum style style);

/* Each takes lines or columns off the area, as many as it has, and returns them. */
struct area area_take_top(struct area *area, int lines);
struct area area_take_bottom(struct area *area, int lines);
struct area area_take_right(struct area *area, int columns);

static inline bool area_has(struct area area, int x, int y) {
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}
