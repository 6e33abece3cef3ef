#include "tui/screen/canvas.h"

#include "base/text.h"

void canvas_clear(struct canvas *canvas, int width, int height) {
    canvas->width = width;
    canvas->height = height;
    array_resize(&canvas->cells, (size_t)width * (size_t)height);
    for (size_t i = 0; i < canvas->cells.count; i++)
        canvas->cells.items[i] = (struct cell){" ", STYLE_PLAIN};
}

void canvas_free(struct canvas *canvas) {
    array_free(&canvas->cells);
}

struct pen canvas_pen(struct canvas *canvas, struct area area, int line) {
    bool inside = line >= 0 && line < area.height;
    return (struct pen){canvas, area.x, area.y + line, area.x + (inside ? area.width : 0)};
}

struct pen pen_take(struct pen *pen, int width) {
    struct pen part = *pen;
    pen->x = part.end = pen->x + CLAMP(width, 0, pen_room(pen));
    return part;
}

static struct cell *put_cell(struct pen *pen, enum style style, const char *text) {
    struct cell *cell = canvas_cell(pen->canvas, pen->x++, pen->y);
    g_strlcpy(cell->text, text, sizeof cell->text);
    cell->style = style;
    return cell;
}

/* The text is printable, and fits. */
static void put_fitted(struct pen *pen, enum style style, const char *text) {
    struct cell *last = NULL;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        char character[8] = "";
        size_t size = (size_t)g_unichar_to_utf8(g_utf8_get_char(at), character);
        size_t width = text_width(character);
        bool showable = size == 1 || pen->canvas->unicode;
        if (width > 0)
            last = put_cell(pen, style, showable ? character : "?");
        else if (last && showable && strlen(last->text) + size < sizeof last->text)
            g_strlcat(last->text, character, sizeof last->text);
        if (width > 1)
            put_cell(pen, style, showable ? "" : "?");
    }
}

static G_GNUC_PRINTF(2, 0) char *fit(const struct pen *pen, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return text_fit(text, (size_t)pen_room(pen), TEXT_KEEP_START);
}

void pen_put(struct pen *pen, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = fit(pen, format, arguments);
    va_end(arguments);
    put_fitted(pen, style, text);
}

void pen_put_right(struct pen *pen, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = fit(pen, format, arguments);
    va_end(arguments);
    struct pen right = *pen;
    pen->end = right.x = pen->end - (int)text_width(text);
    put_fitted(&right, style, text);
}

void pen_fill(struct pen *pen, enum style style, const char *unicode, const char *ascii) {
    while (pen_room(pen))
        put_cell(pen, style, pen->canvas->unicode ? unicode : ascii);
}

void pen_restyle(struct pen pen, enum style style) {
    for (; pen_room(&pen); pen.x++)
        canvas_cell(pen.canvas, pen.x, pen.y)->style = style;
}

struct area area_take_top(struct area *area, int lines) {
    struct area top = *area;
    top.height = CLAMP(lines, 0, area->height);
    area->y += top.height;
    area->height -= top.height;
    return top;
}

struct area area_take_bottom(struct area *area, int lines) {
    int taken = CLAMP(lines, 0, area->height);
    area->height -= taken;
    return (struct area){area->x, area->y + area->height, area->width, taken};
}

struct area area_take_right(struct area *area, int columns) {
    int taken = CLAMP(columns, 0, area->width);
    area->width -= taken;
    return (struct area){area->x + area->width, area->y, taken, area->height};
}
