/* A stream read as lines of text. A byte-order mark and the CR of CRLF are dropped. */
#pragma once

#include "reader/capture.h"

struct lines {
    struct stream *stream;
    GString *text;
    size_t number;   /* from 1 */
    uint64_t offset; /* where the line begins */
    bool terminated; /* false for a last line without a newline */
    size_t skipped, first_skipped;
};

void lines_open(struct lines *lines, struct stream *stream);
void lines_close(struct lines *lines);

/* False at the end, or with a fault on the stream: a line past the limit, or a NUL in one. */
bool lines_next(struct lines *lines);

/* Whether the line is blank or a `#` comment. */
bool lines_is_filler(const char *line);

/* For detection: the first lines among a file's first bytes, without filler. A line that the end of
 * those bytes may have cut is left out, unless it is the only one. Release with g_strfreev(). */
MUST_CHECK char **lines_preview(const uint8_t *bytes, size_t size);

/* Counts a line as one that meant nothing. */
void lines_skip(struct lines *lines, size_t number);

/* Warns of the skipped lines, which were not `expected`; gives capture_damaged()'s result. */
bool lines_finish(const struct lines *lines, struct capture *capture, const char *expected);
