/* A bounded cursor over a refillable window of a capture's decompressed bytes. Decoders reach the
 * bytes only through here.
 *
 * Faults stick: after the first, reads give zeros and empty strings, so a record is decoded
 * straight down and checked once. Pointers into the window last until the next read. */
#pragma once

#include "reader/io/source.h"

/* This many bytes after `end` can always be read, though they mean nothing. A decoder may thus read
 * a short record unchecked after stream_prepare(), and settle with stream_advance(). */
enum { STREAM_SLACK = 64 };

enum stream_fault {
    STREAM_GOOD,
    STREAM_ENDED,   /* the data stops inside a field */
    STREAM_INVALID, /* `problem` says why */
};

struct stream {
    const uint8_t *at, *end; /* the unread bytes of the window */
    enum stream_fault fault;
    struct error problem; /* does not name the file or the offset */
    const char *path;     /* borrowed; names the capture in messages */
    struct source *source;
    struct source_progress *progress;
    uint8_t *window;
    size_t capacity, filled; /* bytes from `end` to `filled` are zeros that may be padding */
    uint64_t window_offset;
    bool exhausted, trims_padding;
    bool data_after_padding; /* a run of zeros too long for any record had more data behind it */
};

/* "-" is standard input. `progress` must outlive the stream. */
MUST_CHECK bool stream_open(struct stream *stream, const char *path,
                            struct source_progress *progress, struct error *err);
void stream_close(struct stream *stream);

/* Brings `wanted` bytes into the window if the data has them. Returns how many it now holds. */
size_t stream_fill(struct stream *stream, size_t wanted);

/* From here on, zeros that run to the end of the data are not part of it. */
void stream_trim_padding(struct stream *stream);

/* Records a fault, unless there is one already. Always false. */
bool stream_invalid(struct stream *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline size_t stream_available(const struct stream *stream) {
    return (size_t)(stream->end - stream->at);
}

static inline uint64_t stream_offset(const struct stream *stream) {
    return stream->window_offset + (uint64_t)(stream->at - stream->window);
}

static inline bool stream_is_compressed(const struct stream *stream) {
    return stream->source->below != NULL;
}

/* The share of the file that lies before `offset`, from 0 to 1; negative if that is unknown. */
double stream_share_before(const struct stream *stream, uint64_t offset);

/* Gets ready for a record of at most STREAM_SLACK bytes. False at the end of the data. */
static ALWAYS_INLINE bool stream_prepare(struct stream *stream) {
    return G_LIKELY(stream_available(stream) >= STREAM_SLACK) || stream_fill(stream, STREAM_SLACK);
}

/* Moves to `next`, where unchecked reading stopped. False if that went past the end. */
static ALWAYS_INLINE bool stream_advance(struct stream *stream, const uint8_t *next) {
    if (G_UNLIKELY(next > stream->end)) {
        stream->fault = MAX(stream->fault, STREAM_ENDED);
        return false;
    }
    stream->at = next;
    return true;
}

/* Reads an unsigned LEB128 number of at most ten bytes, unchecked, and moves *at past it. */
static ALWAYS_INLINE uint64_t varint_read(const uint8_t **at) {
    uint64_t value = *(*at)++;
    if (G_LIKELY(value < 0x80))
        return value;
    value += ((uint64_t) * (*at)++ << 7) - 0x80;
    if (G_LIKELY(value < 0x4000))
        return value;
    value -= 0x4000;
    for (unsigned shift = 14; shift < 70; shift += 7) {
        uint64_t byte = *(*at)++;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* A zigzag number, in two's complement. */
static ALWAYS_INLINE uint64_t unzigzag(uint64_t value) {
    return (value >> 1) ^ -(value & 1);
}

static ALWAYS_INLINE uint64_t varint_read_signed(const uint8_t **at) {
    return unzigzag(varint_read(at));
}

/* False, with a fault, if a string of that size is past the limit. */
bool stream_string_allowed(struct stream *stream, uint64_t size);

/* The next `count` bytes, at most LIMIT_BLOB_BYTES of them; NULL after a fault. */
const uint8_t *stream_take(struct stream *stream, uint64_t count);

/* A little-endian number of 1 to 8 bytes. */
uint64_t stream_fixed(struct stream *stream, size_t size);
uint64_t stream_varint(struct stream *stream);
uint64_t stream_signed_varint(struct stream *stream);

/* Brings the bytes before `terminator` into the window and gives their number: all that is left if
 * there is no terminator, or more than `limit` if it is further off than that. */
size_t stream_length_until(struct stream *stream, int terminator, size_t limit);

/* Each replaces the text of `out`: with a NUL-terminated string, or with `count` bytes. */
void stream_string(struct stream *stream, GString *out);
void stream_bytes(struct stream *stream, uint64_t count, GString *out);
