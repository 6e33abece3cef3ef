/* A cursor in a list that scrolls. */
#pragma once

#include "tui/screen/canvas.h"
#include "tui/screen/input.h"

struct list {
    size_t count, cursor, top;
    struct area area; /* where it was last drawn */
};

/* Scrolls so that the cursor is in view. */
void list_place(struct list *list, struct area area);

/* Arrows, pages, the ends and the mouse. Gives false for an input that means nothing here. */
bool list_move(struct list *list, struct input input);

/* For text, which has no cursor: the same inputs move the first line in view. */
bool list_scroll(struct list *list, struct input input);

/* Whether the input is a click on the row that the cursor is already on. */
bool list_is_reclicked(const struct list *list, struct input input);

/* Marks the line if it is the cursor's; to be called once the line has been drawn. */
void list_mark(const struct list *list, struct canvas *canvas, size_t row);
