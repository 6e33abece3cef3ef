/* A packed store's values by site. There are millions, and reports only read them in bulk, so they
 * go in as columns of bytes, many to a row; packed.sql says how, and what each kind means. */
#pragma once

#include "base/array.h"
#include "model/entries.h"
#include "store/column.h"
#include "store/sql.h"

enum { PACKED_ROW_ENTRIES = 512 };
enum packed_field { FIELD_SITE, FIELD_VALUE, FIELD_COUNT, FIELD_BORN, PACKED_FIELDS };

/* A row that is ready to be inserted. Its columns are end to end, from `start` of some buffer. */
struct packed_row {
    struct entry_key key;
    size_t count, start;
    int64_t bases[PACKED_FIELDS];
    uint8_t widths[PACKED_FIELDS];
};

enum { PACKED_ROW_BYTES = PACKED_ROW_ENTRIES * PACKED_FIELDS * COLUMN_WIDEST + COLUMN_SLACK };

/* Fills in a row whose key, count and start are set. Gives where its columns end. */
size_t packed_fill(struct packed_row *row, const struct entry *entries, uint8_t *buffer);

struct stmt packed_prepare_insert(struct sql *sql);

/* The caller holds the connection's lock. */
void packed_insert(struct stmt *insert, const struct packed_row *row, const uint8_t *buffer);

/* One store's rows. They hold every epoch's number shifted left by `stride_bits`. */
struct packed_table {
    struct sql *sql;
    size_t site_count;
    unsigned stride_bits;
};

struct fetched_field {
    uint64_t base, mask;
    size_t start, width; /* of its column */
};

struct fetched_row {
    int64_t epoch;
    size_t entries; /* 0 if it is malformed */
    struct fetched_field fields[PACKED_FIELDS];
};

/* Goes through the rows of one kind and metric, in order of epoch. Several threads may each use
 * one, if nothing else uses the connection meanwhile. */
struct unpacker {
    struct stmt query;
    struct packed_table table;
    int64_t epoch;
    ARRAY(uint8_t) bytes;
    ARRAY(struct fetched_row) fetched;
    size_t next;
    bool is_done;
    ARRAY(struct entry) entries; /* of the current row; each site is one of the table's */
};

/* Selects the epochs from key.epoch to `last_epoch`, or only NO_EPOCH. */
void unpacker_open(struct unpacker *unpacker, const struct packed_table *table,
                   struct entry_key key, int64_t last_epoch);
bool unpacker_next(struct unpacker *unpacker);
void unpacker_close(struct unpacker *unpacker);

/* Deletes the rows of those epochs, of every kind. It takes the connection's lock. */
void packed_delete(struct sql *sql, int64_t first_epoch, int64_t last_epoch);

/* In how many of the epochs from key.epoch to `last_epoch` there are entries. */
size_t packed_count_epochs(const struct packed_table *table, struct entry_key key,
                           int64_t last_epoch);
