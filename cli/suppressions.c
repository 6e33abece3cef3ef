#include "cli/suppressions.h"

#include "base/text.h"
#include "reader/io/lines.h"

enum { MOST_WARNINGS = 5 }; /* for each file: more would bury the report */

static bool read_file(struct suppressions *suppressions, const char *path, GPtrArray *warnings,
                      struct error *err) {
    struct source_progress progress = {0};
    struct stream stream;
    if (!stream_open(&stream, path, &progress, err))
        return false;
    size_t before = suppressions->rules.count, skipped = 0;
    struct lines lines;
    lines_open(&lines, &stream);
    while (lines_next(&lines)) {
        if (strchr(g_strchomp(lines.text->str), '\r'))
            stream_invalid(&stream, "lines end in CR alone, not in LF or CRLF");
        else if (!suppressions_add_line(suppressions, lines.text->str) && skipped++ < MOST_WARNINGS)
            g_ptr_array_add(warnings, g_strdup_printf("%s: line %zu", path, lines.number));
    }
    bool ok = (!stream.fault && !source_failure(stream.source)) ||
              capture_unreadable(&stream, "the suppressions", err);
    if (ok && skipped && suppressions->rules.count == before)
        ok = error_set(err, "%s: no line is of the form leak:PATTERN", path);
    if (ok && suppressions->rules.count > SUPPRESSIONS_MOST)
        ok = error_set(err, "%s: more than the limit of %d rules", path, SUPPRESSIONS_MOST);
    lines_close(&lines);
    stream_close(&stream);
    return ok;
}

bool suppressions_read(struct suppressions *suppressions, const text_array *paths,
                       struct error *err) {
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < paths->count; i++)
        if (!read_file(suppressions, paths->items[i], warnings, err))
            return false;
    for (size_t i = 0; i < warnings->len; i++)
        text_print_line(stderr,
                        "tracekit: warning: %s is not of the form leak:PATTERN, and is skipped",
                        (const char *)warnings->pdata[i]);
    suppressions->rules_given = suppressions->rules.count > 0;
    return true;
}
