/* The lines of a heaptrack file: a letter, then hexadecimal numbers or a text. */
#pragma once

#include "reader/io/lines.h"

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
    bool is_raw, finished, ends_in_half_line;
    bool has_command, has_pairs, has_pages; /* so far; pages are counted by `I` and `R` lines */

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

/* Whether the records so far are those of bytehound's `export-heaptrack`, which writes no closing
 * lines. */
bool heaptrack_is_export(const struct heaptrack_decoder *decoder);

/* Records how the file ended. False if it turned out to be one that cannot be read. */
MUST_CHECK bool heaptrack_finish(struct heaptrack_decoder *decoder, struct capture *capture,
                                 struct error *err);

/* Nearly all lines are `+` or `-`. If the next is one in its usual form, this takes it straight
 * from the window, and gives its type; otherwise it takes nothing and gives 0. The number's eight
 * bytes are read as one word, because a branch on its length would mostly be guessed wrong. */
static ALWAYS_INLINE int heaptrack_next_event(struct heaptrack_decoder *decoder, uint64_t *pair) {
    const uint64_t each = 0x0101010101010101;
    struct stream *stream = decoder->lines.stream;
    const uint8_t *line = stream->at;
    if (stream_available(stream) < STREAM_SLACK || line[1] != ' ' ||
        ((line[0] - HEAPTRACK_ALLOCATE) & ~(HEAPTRACK_FREE - HEAPTRACK_ALLOCATE)))
        return 0;
    uint64_t text;
    memcpy(&text, line + 2, sizeof text);
    text = GUINT64_FROM_LE(text);
    /* Adding 0x80 - N to a byte sets its top bit if it is N or more. */
    uint64_t digits = (text + (0x80 - '0') * each) & ~(text + (0x7f - '9') * each);
    uint64_t letters = (text + (0x80 - 'a') * each) & ~(text + (0x7f - 'f') * each);
    uint64_t others = (~(digits | letters) | text) & 0x80 * each;
    int length = __builtin_ctzll(others | UINT64_C(1) << 63) / 8;
    if (length == 0 || line[2 + length] != '\n')
        return 0;
    uint64_t value = ((text & 0x0f * each) + (letters >> 7 & each) * 9) << (64 - 8 * length);
    value = (value << 4 | value >> 8) & 0x00ff00ff00ff00ff;
    value = (value << 8 | value >> 16) & 0x0000ffff0000ffff;
    *pair = (value << 16 | value >> 32) & 0xffffffff;
    decoder->lines.offset = stream_offset(stream);
    decoder->lines.number++;
    stream->at = line + 3 + length;
    return line[0];
}
