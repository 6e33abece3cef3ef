/* From a capture to a filled store. */
#pragma once

#include "reader/capture.h"
#include "reader/symbols/options.h"
#include "store/store.h"

#define INGEST_DEFAULT_SNAPSHOTS 10000
#define INGEST_DEFAULT_THRESHOLD 1
#define INGEST_MOST_THRESHOLD 65535
#define INGEST_UNSET INT64_C(-1)

/* The options that shape a store. One that is unset takes its default in a new store. */
struct ingest_options {
    int64_t most_snapshots, temporary_threshold;
    struct symbol_options symbols;
};

enum ingest_stage { INGEST_WAITING, INGEST_READING, INGEST_NAMING, INGEST_WRITING, INGEST_DONE };

/* May be read from another thread. */
struct ingest_progress {
    struct source_progress file;
    _Atomic enum ingest_stage stage;
};

struct ingest_options ingest_with_defaults(const struct ingest_options *options);

/* The symbol options as the store records them; "" if none is set. */
MUST_CHECK char *ingest_describe_symbols(const struct symbol_options *options);

/* Whether a regular file is in a known format. Reads only its start. */
MUST_CHECK bool ingest_recognise(const char *path, struct error *err);

/* Writes what the entries refer to: frames, stacks, threads, labels, contexts, sites and metrics.
 */
void ingest_write_tables(struct store *store, const struct capture *capture);

/* Reads the capture into a store that has been created, leaving it to be committed. */
MUST_CHECK bool ingest_capture(const char *path, const struct ingest_options *options,
                               struct ingest_progress *progress, struct store *store,
                               struct error *err);
