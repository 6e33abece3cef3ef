#include "reader/text/spelling.h"

#include "reader/symbols/demangle.h"

const char *spelling_last_group(const char *text, size_t size) {
    if (size == 0 || text[size - 1] != ')')
        return NULL;
    size_t depth = 0;
    for (const char *at = text + size - 1; at > text; at--) {
        depth += *at == ')';
        if (*at == '(' && --depth == 0)
            return at[-1] == ' ' ? at : NULL;
    }
    return NULL;
}

int32_t spelling_take_line(const char *text, size_t *size) {
    enum { MOST_DIGITS = 9 };
    size_t start = *size;
    while (start > 0 && g_ascii_isdigit(text[start - 1]))
        start--;
    if (start == 0 || start == *size || *size - start > MOST_DIGITS || text[start - 1] != ':')
        return -1;
    *size = start - 1;
    return (int32_t)g_ascii_strtoll(text + start, NULL, 10);
}

struct frame spelling_folded_frame(struct capture *capture, const char *text) {
    size_t size = strlen(text);
    const char *group = spelling_last_group(text, size);
    size_t file_size = group ? (size_t)(text + size - group) - 2 : 0;
    int32_t line = group ? spelling_take_line(group + 1, &file_size) : -1;
    /* Without a line number, the parentheses must hold what looks like a file, not parameters. */
    if (!group || (line < 0 && group[1] != '<' && !strpbrk(group, "./")))
        return (struct frame){.function = demangle_name(capture, capture_name(capture, text, size)),
                              .kind = g_str_has_suffix(text, "_[k]") ? FRAME_NATIVE : FRAME_OTHER};
    uint32_t function = capture_name(capture, text, (size_t)(group - text) - 1);
    struct frame frame = {.function = demangle_name(capture, function),
                          .file = capture_name(capture, group + 1, file_size),
                          .line = line};
    frame.kind = frame_kind_of_path(names_text(&capture->catalog.names, frame.file));
    if (line < 0 && frame.kind != FRAME_PYTHON)
        frame.kind = FRAME_NATIVE;
    return frame;
}

uint32_t spelling_folded_thread(struct capture *capture, const char *text) {
    char *end;
    if (g_str_has_prefix(text, "thread (")) { /* py-spy */
        uint64_t id = g_ascii_strtoull(text + strlen("thread ("), &end, 0);
        const char *name = g_str_has_prefix(end, "): ") ? end + strlen("): ") : "";
        if (*end == ')')
            return capture_named_thread(capture, id, capture_name(capture, name, strlen(name)));
    }
    const char *mark = *text == '[' ? g_strrstr(text, " tid=") : NULL; /* async-profiler */
    uint64_t id = mark ? g_ascii_strtoull(mark + strlen(" tid="), &end, 10) : 0;
    if (!id || !g_str_equal(end, "]"))
        return 0;
    return capture_named_thread(capture, id,
                                capture_name(capture, text + 1, (size_t)(mark - text) - 1));
}
