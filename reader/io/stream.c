#include "reader/io/stream.h"

#include "base/array.h"
#include "base/quantity.h"
#include "model/limits.h"
#include "reader/io/decompress.h"

enum { WINDOW_BYTES = 1 << 18 };

bool stream_open(struct stream *stream, const char *path, struct source_progress *progress,
                 struct error *err) {
    *stream = (struct stream){.path = g_str_equal(path, "-") ? "standard input" : path,
                              .progress = progress};
    struct source *file = source_open_file(path, progress, err);
    if (!file)
        return false;
    stream->source = decompress_wrap(file);
    stream->capacity = WINDOW_BYTES;
    stream->window = memory_new(uint8_t, stream->capacity + STREAM_SLACK);
    stream->at = stream->end = stream->window;
    return true;
}

void stream_close(struct stream *stream) {
    source_close(stream->source);
    g_free(stream->window);
    *stream = (struct stream){0};
}

static bool all_zero(const uint8_t *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static void find_end(struct stream *stream) {
    enum { STRIDE = 256 };
    stream->end = stream->window + stream->filled;
    if (!stream->trims_padding)
        return;
    while (stream_available(stream) >= STRIDE && all_zero(stream->end - STRIDE, STRIDE))
        stream->end -= STRIDE;
    while (stream->end > stream->at && stream->end[-1] == 0)
        stream->end--;
}

/* The window is mostly zeros. No record has that many, so the data is over, whatever follows. */
static void skip_padding(struct stream *stream) {
    g_autofree uint8_t *buffer = memory_new(uint8_t, WINDOW_BYTES);
    int64_t allowance = (int64_t)stream->window_offset + LIMIT_PADDING_BYTES;
    size_t count;
    while (allowance > 0 && (count = source_read(stream->source, buffer, WINDOW_BYTES))) {
        allowance -= (int64_t)count;
        if (!all_zero(buffer, count)) {
            stream->data_after_padding = true;
            break;
        }
    }
    stream->exhausted = true;
}

static void slide_window(struct stream *stream, size_t wanted) {
    size_t consumed = (size_t)(stream->at - stream->window);
    stream->filled -= consumed;
    stream->window_offset += consumed;
    memmove(stream->window, stream->at, stream->filled);
    if (wanted + WINDOW_BYTES / 2 > stream->capacity) {
        size_t size = stream->capacity + STREAM_SLACK;
        stream->capacity = MAX(stream->capacity * 2, wanted + WINDOW_BYTES);
        stream->window = array_set_count(stream->window, &size, &(size_t){0},
                                         stream->capacity + STREAM_SLACK, 1);
    }
    stream->at = stream->window;
}

size_t stream_fill(struct stream *stream, size_t wanted) {
    if (stream_available(stream) >= wanted || stream->exhausted)
        return stream_available(stream);
    slide_window(stream, wanted);
    size_t room = stream->capacity - stream->filled;
    size_t count = source_read(stream->source, stream->window + stream->filled, room);
    stream->filled += count;
    stream->exhausted = count < room;
    find_end(stream);
    if (stream_available(stream) < wanted && !stream->exhausted)
        skip_padding(stream);
    return stream_available(stream);
}

void stream_trim_padding(struct stream *stream) {
    stream->trims_padding = true;
    find_end(stream);
}

bool stream_invalid(struct stream *stream, const char *format, ...) {
    if (stream->fault)
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(stream->problem.message, sizeof stream->problem.message, format, arguments);
    va_end(arguments);
    stream->fault = STREAM_INVALID;
    return false;
}

double stream_share_before(const struct stream *stream, uint64_t offset) {
    double total = (double)stream->progress->total_bytes;
    double decoded = (double)(stream->window_offset + stream->filled);
    if (total == 0 || decoded == 0)
        return -1;
    if (!stream_is_compressed(stream))
        return MIN((double)offset / total, 1);
    return MIN((double)stream->progress->read_bytes / total * (double)offset / decoded, 1);
}

const uint8_t *stream_take(struct stream *stream, uint64_t count) {
    if (count > LIMIT_BLOB_BYTES)
        stream_invalid(stream, "a field is longer than the limit of %s",
                       quantity_size(LIMIT_BLOB_BYTES).text);
    if (!stream->fault && stream_fill(stream, count) < count)
        stream->fault = STREAM_ENDED;
    if (stream->fault)
        return NULL;
    stream->at += count;
    return stream->at - count;
}

uint64_t stream_fixed(struct stream *stream, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = stream_take(stream, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return GUINT64_FROM_LE(value);
}

uint64_t stream_varint(struct stream *stream) {
    if (stream->fault)
        return 0;
    stream_prepare(stream);
    const uint8_t *at = stream->at;
    uint64_t value = varint_read(&at);
    return stream_advance(stream, at) ? value : 0;
}

uint64_t stream_signed_varint(struct stream *stream) {
    return unzigzag(stream_varint(stream));
}

size_t stream_length_until(struct stream *stream, int terminator, size_t limit) {
    for (size_t searched = 0;;) {
        size_t available = stream_available(stream);
        const uint8_t *found = memchr(stream->at + searched, terminator, available - searched);
        if (found)
            return (size_t)(found - stream->at);
        if (available > limit || stream_fill(stream, available + 1) == available)
            return available;
        searched = available;
    }
}

static void copy_out(GString *out, const uint8_t *bytes, size_t count) {
    g_string_truncate(out, 0);
    if (bytes)
        g_string_append_len(out, (const char *)bytes, (gssize)count);
}

void stream_string(struct stream *stream, GString *out) {
    size_t length = stream->fault ? 0 : stream_length_until(stream, '\0', LIMIT_STRING_BYTES);
    stream_string_allowed(stream, length);
    copy_out(out, stream_take(stream, length + 1), length);
}

void stream_bytes(struct stream *stream, uint64_t count, GString *out) {
    copy_out(out, stream_take(stream, count), count);
}

bool stream_string_allowed(struct stream *stream, uint64_t size) {
    return size <= LIMIT_STRING_BYTES ||
           stream_invalid(stream, "a string is longer than the limit of %s",
                          quantity_size(LIMIT_STRING_BYTES).text);
}
