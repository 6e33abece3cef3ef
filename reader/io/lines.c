#include "reader/io/lines.h"

#include "base/quantity.h"
#include "model/limits.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Whether the bytes could be text: UTF-16 and binary data hold NULs. */
static bool lines_look_like_text(const uint8_t *bytes, size_t size) {
    return !memchr(bytes, 0, size);
}

/* Drops a byte-order mark, which joined files have in their midst too, and the CRs at the end, of
 * which a file that was converted twice has two. */
static const char *trim(const char *line, size_t *size) {
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (*size >= mark && memcmp(line, BYTE_ORDER_MARK, mark) == 0) {
        line += mark;
        *size -= mark;
    }
    while (*size > 0 && line[*size - 1] == '\r')
        --*size;
    return line;
}

void lines_open(struct lines *lines, struct stream *stream) {
    *lines = (struct lines){.stream = stream, .text = g_string_new(NULL)};
}

void lines_close(struct lines *lines) {
    g_string_free(lines->text, TRUE);
}

bool lines_next(struct lines *lines) {
    struct stream *stream = lines->stream;
    lines->offset = stream_offset(stream);
    if (stream->fault || !stream_prepare(stream))
        return false;
    size_t length = stream_length_until(stream, '\n', LIMIT_BLOB_BYTES);
    lines->number++;
    if (length > LIMIT_BLOB_BYTES)
        return stream_invalid(stream, "line %zu is longer than the limit of %s", lines->number,
                              quantity_size(LIMIT_BLOB_BYTES).text);
    if (!lines_look_like_text(stream->at, length))
        return stream_invalid(stream, "line %zu is not UTF-8 text (is it UTF-16?)", lines->number);
    lines->terminated = length < stream_available(stream);
    size_t kept = length;
    const char *line = trim((const char *)stream->at, &kept);
    g_string_append_len(g_string_truncate(lines->text, 0), line, (gssize)kept);
    stream->at += length + lines->terminated;
    return true;
}

bool lines_is_filler(const char *line) {
    return *line == '#' || !line[strspn(line, " \t\r")];
}

char **lines_preview(const uint8_t *bytes, size_t size) {
    enum { MOST_LINES = 200 };
    g_autofree char *text = g_strndup((const char *)bytes, size);
    GPtrArray *found = g_ptr_array_new();
    for (char *at = text; *at && found->len < MOST_LINES;) {
        char *end = strchrnul(at, '\n');
        if (!*end && found->len)
            break;
        size_t kept = (size_t)(end - at);
        const char *start = trim(at, &kept);
        g_autofree char *line = g_strndup(start, kept);
        if (!lines_is_filler(line))
            g_ptr_array_add(found, g_steal_pointer(&line));
        at = *end ? end + 1 : end;
    }
    g_ptr_array_add(found, NULL);
    return (char **)g_ptr_array_free(found, FALSE);
}

void lines_skip(struct lines *lines, size_t number) {
    if (lines->skipped++ == 0)
        lines->first_skipped = number;
}

bool lines_finish(const struct lines *lines, struct capture *capture, const char *expected) {
    if (lines->skipped)
        facts_add(&capture->facts, FACT_WARNING, "skipped %s that %s not %s (%sline %zu)",
                  quantity_counted((int64_t)lines->skipped, "line").text,
                  lines->skipped == 1 ? "is" : "are", expected,
                  lines->skipped == 1 ? "" : "the first is ", lines->first_skipped);
    return capture_damaged(capture, lines->stream, lines->offset);
}
