#include "tui/list.h"

enum { WHEEL_ROWS = 3 };

void list_place(struct list *list, struct area area) {
    size_t height = (size_t)MAX(area.height, 1);
    list->area = area;
    list->cursor = MIN(list->cursor, MAX(list->count, 1) - 1);
    list->top = MIN(MIN(list->top, list->cursor), MAX(list->count, height) - height);
    if (list->cursor >= list->top + height)
        list->top = list->cursor - height + 1;
}

static bool step(size_t *position, size_t last, int page, int key) {
    const struct {
        int key;
        int64_t by;
    } steps[] = {{INPUT_UP, -1},
                 {INPUT_DOWN, 1},
                 {INPUT_PAGE_UP, -page},
                 {INPUT_PAGE_DOWN, page},
                 {INPUT_HOME, INT32_MIN},
                 {INPUT_END, INT32_MAX},
                 {INPUT_WHEEL_UP, -WHEEL_ROWS},
                 {INPUT_WHEEL_DOWN, WHEEL_ROWS}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        if (steps[i].key == key) {
            *position = (size_t)CLAMP((int64_t)*position + steps[i].by, 0, (int64_t)last);
            return true;
        }
    }
    return false;
}

static size_t row_at(const struct list *list, struct input input) {
    bool inside = input.key == INPUT_PRESS && area_has(list->area, input.x, input.y);
    return inside ? list->top + (size_t)(input.y - list->area.y) : SIZE_MAX;
}

bool list_move(struct list *list, struct input input) {
    if (row_at(list, input) >= list->count)
        return step(&list->cursor, MAX(list->count, 1) - 1, MAX(list->area.height - 1, 1),
                    input.key);
    list->cursor = row_at(list, input);
    return true;
}

bool list_scroll(struct list *list, struct input input) {
    size_t height = (size_t)MAX(list->area.height, 1);
    bool moved = step(&list->top, MAX(list->count, height) - height, (int)height, input.key);
    list->cursor = list->top;
    return moved;
}

bool list_is_reclicked(const struct list *list, struct input input) {
    return list->count && row_at(list, input) == list->cursor;
}

void list_mark(const struct list *list, struct canvas *canvas, size_t row) {
    if (row != list->cursor)
        return;
    struct pen line = canvas_pen(canvas, list->area, (int)(row - list->top)), mark = line;
    pen_put(&mark, STYLE_PLAIN, ">");
    pen_restyle(line, STYLE_SELECTED);
}
