/* A process's values by site. There are too many to hold, so they stay where they were written, and
 * are read in batches as a question needs them. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "model/census.h"

enum entry_kind {
    ENTRY_TOTAL,    /* a metric over the whole run */
    ENTRY_CHANGE,   /* the net change in an epoch, of the heap or of a sampled metric */
    ENTRY_RISE,     /* the heap's change from the start of an epoch to that epoch's peak */
    ENTRY_LIFETIME, /* blocks that were freed in an epoch, by the epoch that allocated them */
    ENTRY_HIGH,     /* a site's change from the start of an epoch to the most that it held in it */
    ENTRY_SCOPE_PEAK, /* what a site held at a scope's peak; the key's metric is the scope's level
                       */
    ENTRY_KINDS
};

#define NO_EPOCH INT64_C(-1) /* the whole run; or, for a lifetime, never freed */

struct entry_key {
    enum entry_kind kind;
    int64_t metric, epoch;
};

struct entry {
    uint32_t site; /* counted from the process's first */
    uint32_t born; /* of a lifetime */
    struct amount amount;
};

/* How many blocks of one size were allocated. */
struct size_count {
    int64_t bytes, count;
};

typedef ARRAY(struct size_count) size_array;

struct entry_reader;

/* What the one who keeps the entries provides. After a fault it gives no more, and `check` says so.
 */
struct entry_source {
    void *state;
    const struct entry_operations {
        void *(*open)(void *state, struct entry_key key, int64_t last_epoch);
        bool (*next)(struct entry_reader *reader);
        void (*close)(void *cursor);
        size_t (*count_epochs)(void *state, struct entry_key key, int64_t last_epoch);
        void (*read_sizes)(void *state, size_array *sizes);
        void (*read_census)(void *state, size_t index, struct names *names, census_rows *rows);
        bool (*check)(void *state, struct error *err);
        void (*free)(void *state);
    } * operations;
};

/* Goes through the entries of one kind and metric, in order of epoch. Several threads may each use
 * one. */
struct entry_reader {
    const struct entry_operations *operations;
    void *cursor;
    int64_t epoch; /* of the current batch */
    const struct entry *items;
    size_t count;
};

/* Selects the epochs from key.epoch to `last_epoch`, or only NO_EPOCH. */
static inline struct entry_reader entries_open(const struct entry_source *source,
                                               struct entry_key key, int64_t last_epoch) {
    return (struct entry_reader){.operations = source->operations,
                                 .cursor =
                                     source->operations->open(source->state, key, last_epoch)};
}

static inline bool entries_next(struct entry_reader *reader) {
    return reader->operations->next(reader);
}

static inline void entries_close(struct entry_reader *reader) {
    reader->operations->close(reader->cursor);
}

/* In how many of the epochs from key.epoch to `last_epoch` there are entries. */
static inline size_t entries_count_epochs(const struct entry_source *source, struct entry_key key,
                                          int64_t last_epoch) {
    return source->operations->count_epochs(source->state, key, last_epoch);
}

/* Appends them from the smallest up. */
static inline void entries_read_sizes(const struct entry_source *source, size_array *sizes) {
    source->operations->read_sizes(source->state, sizes);
}
