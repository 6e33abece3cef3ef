/* Reads one process's values by site from the rows of a plain store. */
#pragma once

#include "model/entries.h"
#include "store/sql.h"

/* Where a process's sites and epochs are among the store's. */
struct plain_table {
    struct sql *sql;
    int64_t first_site, site_count, first_epoch, epoch_count;
    bool has_last_sites; /* so a row for any later site is damage, and not another process's */
};

/* The counterpart of an unpacker (packed.h), under the same rules. */
struct plain_reader {
    struct stmt query;
    const struct plain_table *table;
    enum entry_kind kind;
    bool has_row;       /* the query is on a row that has not been taken */
    int64_t epoch;      /* of the entries, counted from the process's first */
    int64_t last_epoch; /* that was asked for */
    ARRAY(struct entry) entries;
};

void plain_open(struct plain_reader *reader, const struct plain_table *table, struct entry_key key,
                int64_t last_epoch);
bool plain_next(struct plain_reader *reader);
void plain_close(struct plain_reader *reader);

size_t plain_count_epochs(const struct plain_table *table, struct entry_key key,
                          int64_t last_epoch);
