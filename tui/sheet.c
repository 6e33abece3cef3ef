#include "tui/sheet.h"

#include "base/text.h"

void sheet_begin(struct sheet *sheet, int width) {
    while (sheet->lines.count)
        g_free(sheet->lines.items[--sheet->lines.count].text);
    sheet->width = (size_t)MAX(width, 1);
}

void sheet_free(struct sheet *sheet) {
    sheet_begin(sheet, 0);
    array_free(&sheet->lines);
}

void sheet_add(struct sheet *sheet, enum style style, size_t lead_bytes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    array_push(&sheet->lines, (struct sheet_line){text, MIN(lead_bytes, strlen(text)), style});
}

void sheet_add_wrapped(struct sheet *sheet, enum style style, const char *label, int indent,
                       const char *text) {
    g_auto(GStrv) lines = text_wrap(text, (size_t)MAX((int)sheet->width - indent, 10));
    for (size_t i = 0; lines[i]; i++)
        sheet_add(sheet, style, i ? 0 : strlen(label), "%s%*s%s", i ? "" : label,
                  MAX(indent - (i ? 0 : (int)text_width(label)), 0), "", lines[i]);
}

size_t sheet_draw(struct sheet *sheet, struct canvas *canvas, struct area area) {
    sheet->list.count = sheet->lines.count;
    list_place(&sheet->list, area);
    size_t at = sheet->list.top;
    for (int y = 0; y < area.height && at < sheet->lines.count; y++, at++) {
        const struct sheet_line *line = &sheet->lines.items[at];
        struct pen pen = canvas_pen(canvas, area, y);
        pen_put(&pen, STYLE_BOLD, "%.*s", (int)line->lead_bytes, line->text);
        pen_put(&pen, line->style, "%s", line->text + line->lead_bytes);
    }
    return sheet->lines.count - at;
}
