/* A capture file. Each flush adds a whole zstd frame, so it can be read at any moment. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "tracer/format.h"

struct writer {
    char *path; /* NULL if it is not open */
    int fd;
    bool created, begun;
    struct error failure; /* once a write has failed, the rest is dropped */
    int64_t size_bytes;
    ARRAY(uint8_t) pending;
};

/* A file that is to be replaced keeps its content until there is something to put in its place. */
MUST_CHECK bool writer_open(struct writer *writer, const char *path, bool replace,
                            struct error *err);

/* Removes a file that it created, if nothing was ever written to it. */
void writer_close(struct writer *writer);

void writer_add_bytes(struct writer *writer, const void *bytes, size_t size);
void writer_add_record(struct writer *writer, const struct trace_record *record);

/* Writes all the bytes, or sets errno. */
bool writer_send(int fd, const uint8_t *bytes, size_t size);

/* To be called between records. */
void writer_flush(struct writer *writer);

static inline bool writer_has_failed(const struct writer *writer) {
    return *writer->failure.message;
}
