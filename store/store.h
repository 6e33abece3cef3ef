/* One capture's SQLite store: making a new one, and opening one that cannot be trusted. */
#pragma once

#include "base/scratch.h"
#include "model/facts.h"
#include "store/sql.h"

/* Facts that ingestion adds to the decoder's. */
#define FACT_PROGRAM "made_by"
#define FACT_CAPTURE_NAME "capture_name"
#define FACT_CAPTURE_HASH "capture_hash"
#define FACT_CAPTURE_STAMP "capture_stamp"
#define FACT_CAPTURE_MTIME_NS "capture_mtime_ns"
#define FACT_MAX_SNAPSHOTS "max_memory_records"
#define FACT_TEMPORARY_THRESHOLD "temporary_allocation_threshold"
#define FACT_SYMBOL_OPTIONS "symbol_options"
#define FACT_SNAPSHOTS_SEEN "snapshots_recorded"
#define FACT_STRIDE_BITS "stride_bits"
#define FACT_PEAK_BYTES "peak_bytes"
#define FACT_LEAKED_BYTES "leaked_bytes"
#define FACT_ALLOCATIONS "allocations"
#define FACT_ALLOCATED_BYTES "allocated_bytes"
#define FACT_HIGH_SLACK_BYTES "high_slack_bytes"
#define FACT_FREES "frees"
#define FACT_SMALLEST_BYTES "smallest_allocation_bytes"
#define FACT_LARGEST_BYTES "largest_allocation_bytes"

/* Ids in the `metric` table. A format's own metrics follow the heap's. */
enum {
    STORE_HEAP, /* not a metric: the series that the heap's changes and lifetimes are in */
    STORE_PEAK,
    STORE_LEAKS,
    STORE_ALLOCATED,
    STORE_TEMPORARY,
    STORE_FIRST_SAMPLED,
};

enum timeline_kind { TIMELINE_NONE, TIMELINE_HEAP, TIMELINE_SAMPLES, TIMELINE_KINDS };
extern const char *const timeline_kind_names[TIMELINE_KINDS];

/* The time up to a snapshot, since the one before. The last epoch ends with the run. */
struct epoch {
    int64_t end_ns;
    int64_t heap_bytes; /* at its end */
    int64_t peak_bytes; /* the most in it, counting what it began with */
    int64_t rss_bytes;  /* the highest sample in it; 0 if there is none */
};

typedef ARRAY(struct epoch) epoch_array;

struct store {
    struct sql sql;
    fact_list facts;
    struct scratch scratch; /* while it is being made */
    char *cache_path;       /* set if it can be made again from its capture */
};

/* Whether the file begins as an SQLite database. */
bool store_detect(const char *path);

/* Begins a store that will be named `path`; with NULL, one that vanishes when it is closed. */
MUST_CHECK bool store_create(struct store *store, const char *path, struct error *err);

/* Writes the facts, and gives the store its name. It stays open for reading. */
MUST_CHECK bool store_commit(struct store *store, struct error *err);

/* Fills an empty scratch file with a copy, flushed to disk. */
MUST_CHECK bool store_copy(struct store *store, const struct scratch *scratch, struct error *err);

MUST_CHECK bool store_open(struct store *store, const char *path, struct error *err);

/* For one of many open stores: it stays readable, but holds no descriptor and little memory. */
void store_set_aside(struct store *store);

/* Makes the documented views usable, as this program defines them: the file's are not trusted. */
void store_use_own_views(struct store *store);

/* Like sql_check(); a cached store that has failed is removed, so that the next run rebuilds it. */
MUST_CHECK bool store_check(struct store *store, struct error *err);

/* Also needed after a failure to create or open. */
void store_close(struct store *store);
