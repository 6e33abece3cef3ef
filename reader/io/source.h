/* Something that bytes are read from: a file, or a decompressor on top of another source. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

enum { SOURCE_PEEK_BYTES = 4 };

/* Shared with the thread that waits for the result. */
struct source_progress {
    _Atomic int64_t read_bytes, total_bytes; /* of the file; the total is 0 for a pipe */
    atomic_bool cancelled;                   /* makes the file seem to end */
};

struct source {
    /* Fills the buffer; falls short only at the end, or after setting `failed`. */
    size_t (*read)(struct source *source, uint8_t *buffer, size_t size);
    void (*close)(struct source *source);
    struct source *below; /* owned; NULL for a file */
    const char *name;     /* of the compression; NULL for a file */
    bool failed;
    bool cut_short;       /* the failure is that the compressed data stops early */
    struct error failure; /* does not name the file */
    uint8_t peeked[SOURCE_PEEK_BYTES];
    size_t peeked_count;
    uint64_t delivered_bytes;
};

/* "-" is standard input. `progress` must outlive the source. */
MUST_CHECK struct source *source_open_file(const char *path, struct source_progress *progress,
                                           struct error *err);

/* A hash of every byte that has been read from the file at the bottom. */
uint64_t source_file_hash(const struct source *source);

size_t source_read(struct source *source, uint8_t *buffer, size_t size);

/* Reads the first bytes into `peeked`, from where source_read() will deliver them. */
void source_peek(struct source *source);

/* The lowest source that has failed, since it is the cause; or NULL. */
const struct source *source_failure(const struct source *source);

void source_close(struct source *source);
