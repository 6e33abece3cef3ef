/* The lines of a heaptrack file: a letter, then hexadecimal numbers or a text. */
#pragma once

#include "reader/lines.h"

enum heaptrack_type {
    HEAPTRACK_COMMAND = 'X',     /* text */
    HEAPTRACK_SYSTEM = 'I',      /* page size, pages of physical memory */
    HEAPTRACK_STRING = 's',      /* text; numbered from 1 */
    HEAPTRACK_ADDRESS = 'i',     /* address, module, then function, file, line...; from 1 */
    HEAPTRACK_NODE = 't',        /* address number, the caller's node; from 1 */
    HEAPTRACK_PAIR = 'a',        /* size, node; from 0 */
    HEAPTRACK_ALLOCATE = '+',    /* pair */
    HEAPTRACK_FREE = '-',        /* pair */
    HEAPTRACK_CLOCK = 'c',       /* milliseconds since the start */
    HEAPTRACK_RSS = 'R',         /* pages */
    HEAPTRACK_SUPPRESSION = 'S', /* text */
    HEAPTRACK_ATTACHED = 'A',
};

struct heaptrack_decoder {
    struct lines lines;
    uint64_t program_version, file_version;
    bool is_raw, finished;

    /* The current record. */
    enum heaptrack_type type;
    ARRAY(uint64_t) numbers;
    const char *text; /* NULL if it has numbers */
};

bool heaptrack_matches(const uint8_t *bytes, size_t size);

/* Reads the version line. The decoder must be closed even if this fails. */
MUST_CHECK bool heaptrack_open(struct heaptrack_decoder *decoder, struct stream *stream,
                               struct error *err);
void heaptrack_close(struct heaptrack_decoder *decoder);

/* False at the end, or with a fault on the stream. */
bool heaptrack_next(struct heaptrack_decoder *decoder);

/* Records how the file ended. False if it turned out to be one that cannot be read. */
MUST_CHECK bool heaptrack_finish(struct heaptrack_decoder *decoder, struct capture *capture,
                                 struct error *err);

/* The value of a lower-case hexadecimal digit, or 16 and more. */
static ALWAYS_INLINE unsigned heaptrack_digit(uint8_t byte) {
    unsigned digit = byte - (unsigned)'0', letter = byte - (unsigned)'a';
    return digit < 10 ? digit : letter < 6 ? letter + 10 : 16;
}

/* Nearly all lines are `+` or `-`. If the next is one in its usual form, this takes it straight
 * from the window, and gives its type; otherwise it takes nothing and gives 0. */
static ALWAYS_INLINE int heaptrack_next_event(struct heaptrack_decoder *decoder, uint64_t *pair) {
    enum { MOST_DIGITS = 8 };
    struct stream *stream = decoder->lines.stream;
    const uint8_t *line = stream->at, *at = line + 2;
    if (stream_available(stream) < STREAM_SLACK || line[1] != ' ' ||
        (line[0] != HEAPTRACK_ALLOCATE && line[0] != HEAPTRACK_FREE))
        return 0;
    *pair = 0;
    for (unsigned digit; at < line + 2 + MOST_DIGITS && (digit = heaptrack_digit(*at)) < 16; at++)
        *pair = *pair << 4 | digit;
    if (*at != '\n' || at == line + 2)
        return 0;
    decoder->lines.offset = stream_offset(stream);
    decoder->lines.number++;
    stream->at = at + 1;
    return line[0];
}
