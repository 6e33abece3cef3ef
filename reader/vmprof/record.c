#include "reader/vmprof/record.h"

#include "base/quantity.h"
#include "model/limits.h"

enum { WORD = 8, TIME_VERSION = 5, NEWEST_VERSION = 6 };

/* Finds the word size and byte order from the first three words, which are 0, 3 and 0. */
static const struct layout {
    uint8_t start[3 * WORD];
    size_t size;
    const char *unsupported;
} layouts[] = {
    {{[8] = 3}, 24, NULL},
    {{[4] = 3}, 12, "32-bit or Windows"},
    {{[15] = 3}, 24, "64-bit big-endian"},
    {{[7] = 3}, 12, "32-bit big-endian"},
};

static const struct layout *layout_of(const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (size >= layouts[i].size && memcmp(bytes, layouts[i].start, layouts[i].size) == 0)
            return &layouts[i];
    return NULL;
}

bool vmprof_matches(const uint8_t *bytes, size_t size) {
    return layout_of(bytes, size) != NULL;
}

static void read_header(struct vmprof_decoder *decoder) {
    struct stream *stream = decoder->stream;
    const uint8_t *version = decoder->marker == VMPROF_HEADER ? stream_take(stream, 2) : NULL;
    if (version) /* the one number that is big-endian */
        decoder->version = (unsigned)version[0] << 8 | version[1];
    if (decoder->version >= 4)
        decoder->mode = (unsigned)stream_fixed(stream, 1);
    else if (decoder->version == 3)
        decoder->mode = VMPROF_MEMORY;
    stream_bytes(stream, stream_fixed(stream, 1), decoder->interpreter);
    if (decoder->version >= 2 && g_str_equal(decoder->interpreter->str, "pypy"))
        decoder->mode |= VMPROF_TAGGED;
    if (decoder->mode & VMPROF_TAGGED)
        decoder->mode &= ~(unsigned)VMPROF_LINES;
}

bool vmprof_open(struct vmprof_decoder *decoder, struct stream *stream, struct error *err) {
    *decoder = (struct vmprof_decoder){.stream = stream,
                                       .interpreter = g_string_new(NULL),
                                       .key = g_string_new(NULL),
                                       .text = g_string_new(NULL)};
    const struct layout *layout = layout_of(stream->at, stream_available(stream));
    if (layout->unsupported)
        return error_set(err,
                         "%s: vmprof profiles of %s processes are not supported; tracekit reads "
                         "those of 64-bit little-endian Unix",
                         stream->path, layout->unsupported);
    stream_take(stream, layout->size);
    decoder->period_us = stream_fixed(stream, WORD);
    stream_take(stream, WORD);
    decoder->marker = (enum vmprof_marker)stream_fixed(stream, 1);
    bool has_header = decoder->marker == VMPROF_HEADER || decoder->marker == VMPROF_OLD_HEADER;
    if (has_header)
        read_header(decoder);
    if (stream->fault)
        return capture_unreadable(stream, "the header", err);
    if (!has_header || decoder->interpreter->len == 0)
        return error_set(err,
                         "%s: has no vmprof header. A gperftools CPU profile begins like this; "
                         "`pprof -proto PROGRAM FILE` converts one",
                         stream->path);
    /* Nothing that wrote versions 2 and 5 is at hand to test with. */
    if (decoder->version == 2 || decoder->version == 5 || decoder->version > NEWEST_VERSION)
        return error_set(err,
                         "%s: vmprof format version %u is not supported; tracekit reads versions "
                         "0, 1, 3, 4 and 6",
                         stream->path, decoder->version);
    return true;
}

void vmprof_close(struct vmprof_decoder *decoder) {
    g_string_free(decoder->interpreter, TRUE);
    g_string_free(decoder->key, TRUE);
    g_string_free(decoder->text, TRUE);
    array_free(&decoder->entries);
}

static void read_text(struct stream *stream, GString *out) {
    uint64_t length = stream_fixed(stream, WORD);
    stream_string_allowed(stream, length);
    stream_bytes(stream, length, out);
}

static int64_t read_time(struct stream *stream) {
    uint64_t seconds = stream_fixed(stream, WORD), microseconds = stream_fixed(stream, WORD);
    stream_take(stream, WORD); /* the time zone's name */
    if (seconds >= LIMIT_TIME_NS / NS_PER_SECOND || microseconds >= G_USEC_PER_SEC)
        return 0;
    return (int64_t)seconds * NS_PER_SECOND + (int64_t)microseconds * 1000;
}

static void read_sample(struct vmprof_decoder *decoder) {
    struct stream *stream = decoder->stream;
    decoder->count = stream_fixed(stream, WORD);
    uint64_t depth = stream_fixed(stream, WORD);
    if (decoder->count == 0 || decoder->count > UINT32_MAX)
        stream_invalid(stream, "a sample has an impossible count");
    if (depth % 2 && decoder->mode & (VMPROF_LINES | VMPROF_TAGGED))
        stream_invalid(stream, "a sample ends in half a frame");
    const uint8_t *words =
        capture_depth_allowed(stream, depth) ? stream_take(stream, depth * WORD) : NULL;
    array_resize(&decoder->entries, words ? depth : 0);
    for (size_t i = 0; words && i < depth; i++) {
        uint64_t word;
        memcpy(&word, words + i * WORD, WORD);
        decoder->entries.items[i] = GUINT64_FROM_LE(word);
    }
    decoder->thread = decoder->version >= 1 ? stream_fixed(stream, WORD) : 0;
    decoder->rss_kib = decoder->mode & VMPROF_MEMORY ? stream_fixed(stream, WORD) : 0;
}

bool vmprof_next(struct vmprof_decoder *decoder) {
    struct stream *stream = decoder->stream;
    if (decoder->marker == VMPROF_TRAILER || stream->fault)
        return false;
    decoder->offset = stream_offset(stream);
    if (!stream_prepare(stream))
        return false;
    decoder->marker = (enum vmprof_marker)stream_fixed(stream, 1);
    switch (decoder->marker) {
    case VMPROF_SAMPLE:
        read_sample(decoder);
        break;
    case VMPROF_CODE_NAME:
    case VMPROF_NATIVE_NAME:
        decoder->id = stream_fixed(stream, WORD);
        read_text(stream, decoder->text);
        break;
    case VMPROF_TRAILER:
        decoder->time_ns = decoder->version >= TIME_VERSION ? read_time(stream) : 0;
        break;
    case VMPROF_START_TIME:
        decoder->time_ns = read_time(stream);
        break;
    case VMPROF_METADATA:
        read_text(stream, decoder->key);
        read_text(stream, decoder->text);
        break;
    default:
        stream_invalid(stream, "unknown marker %u", decoder->marker);
    }
    return !stream->fault;
}

void vmprof_finish(const struct vmprof_decoder *decoder, struct capture *capture) {
    struct stream *stream = decoder->stream;
    uint64_t offset = decoder->offset;
    if (decoder->marker == VMPROF_TRAILER && !stream->fault) {
        size_t size = stream_fill(stream, sizeof layouts->start);
        if (layout_of(stream->at, size)) {
            offset = stream_offset(stream);
            stream_invalid(stream, "a second profile follows the first");
        }
    }
    /* Old trailers are followed by a memory map. Reading on lets a decompressor check its sum. */
    while (!stream->fault && stream_prepare(stream))
        stream->at = stream->end;
    if (!capture_damaged(capture, stream, offset) && decoder->marker != VMPROF_TRAILER)
        capture_killed(capture, "the profile has no trailer, so the process ended without "
                                "stopping vmprof or is still running, or the file was cut short");
}
