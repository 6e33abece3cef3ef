#include "base/text.h"

#include <string.h>

void text_append_utf8(GString *out, const char *bytes, size_t size) {
    const char *end = bytes + size, *valid_end;
    while (!g_utf8_validate_len(bytes, (size_t)(end - bytes), &valid_end)) {
        g_string_append_len(out, bytes, valid_end - bytes);
        g_string_append_printf(out, "\\x%02x", (uint8_t)*valid_end);
        bytes = valid_end + 1;
    }
    g_string_append_len(out, bytes, end - bytes);
}

static bool steers_terminal(gunichar c) {
    bool changes_direction = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return g_unichar_iscntrl(c) || changes_direction;
}

char *text_printable(const char *text) {
    g_autoptr(GString) valid = g_string_new(NULL);
    text_append_utf8(valid, text, strlen(text));
    GString *out = g_string_sized_new(valid->len);
    for (const char *at = valid->str; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (steers_terminal(c))
            g_string_append_printf(out, c <= 0xff ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

void text_print_line(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text);
    fprintf(out, "%s\n", printable);
}

static size_t width_at(const char *at) {
    gunichar c = g_utf8_get_char(at);
    if (g_unichar_iszerowidth(c))
        return 0;
    return g_unichar_iswide(c) ? 2 : 1;
}

size_t text_width(const char *printable) {
    size_t width = 0;
    for (const char *at = printable; *at; at = g_utf8_next_char(at))
        width += width_at(at);
    return width;
}

char *text_fit(const char *text, size_t width, enum text_cut cut) {
    g_autofree char *printable = text_printable(text);
    size_t whole = text_width(printable);
    if (whole <= width)
        return g_steal_pointer(&printable);
    const char *mark = width > 3 ? ".." : "";
    size_t room = width - strlen(mark), passed = 0;
    const char *at = printable;
    if (cut == TEXT_KEEP_END) {
        for (; *at && (whole - passed > room || width_at(at) == 0); at = g_utf8_next_char(at))
            passed += width_at(at);
        return g_strconcat(mark, at, NULL);
    }
    for (; passed + width_at(at) <= room; at = g_utf8_next_char(at))
        passed += width_at(at);
    return g_strdup_printf("%.*s%s", (int)(at - printable), printable, mark);
}

char **text_wrap(const char *text, size_t width) {
    g_autofree char *printable = g_strchomp(text_printable(text));
    GPtrArray *lines = g_ptr_array_new();
    const char *start = printable;
    do {
        const char *at = start, *space = NULL;
        for (size_t used = 0; *at && (at == start || used + width_at(at) <= width);) {
            used += width_at(at);
            at = g_utf8_next_char(at);
            space = *at == ' ' ? at : space;
        }
        const char *end = *at && space ? space : at;
        g_ptr_array_add(lines, g_strndup(start, (size_t)(end - start)));
        start = end + strspn(end, " ");
    } while (*start);
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, FALSE);
}

const char *text_basename(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
