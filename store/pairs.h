/* A packed store's stacks and sites: hundreds of thousands of pairs of ids. A row for each would
 * take a third of a report's time, so they go in blocks of bytes, as packed.sql says. */
#pragma once

#include "base/array.h"
#include "store/sql.h"

struct pair {
    uint32_t first, second;
};

/* Each of the `count` items, of `item_size` bytes, begins with a pair. */
void pairs_write(struct sql *sql, const char *table, const void *items, size_t count,
                 size_t item_size);

/* Reads a table a block at a time. */
struct pair_reader {
    struct stmt query;
    int64_t blocks; /* so far */
    ARRAY(struct pair) pairs;
};

struct pair_reader pairs_open(struct sql *sql, const char *table);
bool pairs_next(struct pair_reader *reader);
void pairs_close(struct pair_reader *reader);
