/* A stream read as lines of text. A byte-order mark and the CR of CRLF are dropped. */
#pragma once

#include "reader/stream.h"

struct lines {
    struct stream *stream;
    GString *text;
    size_t number;   /* from 1 */
    uint64_t offset; /* where the line begins */
    bool terminated; /* false for a last line without a newline */
};

/* Whether the bytes could be text: UTF-16 and binary data hold NULs. */
bool lines_look_like_text(const uint8_t *bytes, size_t size);

void lines_open(struct lines *lines, struct stream *stream);
void lines_close(struct lines *lines);

/* False at the end, or with a fault on the stream: a line past the limit, or a NUL in one. */
bool lines_next(struct lines *lines);
