#include "reader/lines.h"

#include "base/quantity.h"
#include "reader/limits.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool lines_look_like_text(const uint8_t *bytes, size_t size) {
    return !memchr(bytes, 0, size);
}

void lines_open(struct lines *lines, struct stream *stream) {
    *lines = (struct lines){.stream = stream, .text = g_string_new(NULL)};
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (stream_fill(stream, mark) >= mark && memcmp(stream->at, BYTE_ORDER_MARK, mark) == 0)
        stream->at += mark;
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
    size_t kept = length - (length > 0 && stream->at[length - 1] == '\r');
    g_string_append_len(g_string_truncate(lines->text, 0), (const char *)stream->at, (gssize)kept);
    stream->at += length + lines->terminated;
    return true;
}
