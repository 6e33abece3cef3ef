/* An SQLite store: making a new one, and opening one that cannot be trusted. */
#pragma once

#include "base/scratch.h"
#include "model/epoch.h"
#include "model/facts.h"
#include "model/metric.h"
#include "model/value.h"
#include "store/sql.h"

#include <sys/stat.h>

enum store_layout {
    STORE_PACKED, /* packed.sql: one process, quick to write and to read whole */
    STORE_PLAIN,  /* schema.sql: any number of processes, in rows that can be queried */
};

struct store {
    struct sql sql;
    enum store_layout layout;
    fact_list facts;                   /* that the commit of a packed store writes */
    ARRAY(fact_list) facts_by_process; /* once it is opened or committed */
    struct scratch scratch;            /* while it is being made */
    struct stat file;                  /* as it was opened or named; zeroed if it has no name */
    char *cache_path;                  /* set if it can be made again from its capture */
};

/* Whether the file begins as an SQLite database. */
bool store_detect(const char *path);

/* Each begins a store that will be named `path`; with NULL, one that vanishes when it is closed. */
MUST_CHECK bool store_create(struct store *store, const char *path, struct error *err);
MUST_CHECK bool store_create_plain(struct store *store, const char *path, struct error *err);

/* Begins a plain store in an empty file, which the caller names after the commit. */
MUST_CHECK bool store_create_plain_in(struct store *store, const struct scratch *file,
                                      struct error *err);

/* Adds a row of integers, texts and nulls to a small table, such as those of answers. */
void store_add_row(struct store *store, const char *table, const struct value *values,
                   size_t count);
#define STORE_ADD_ROW(store, table, ...)                                                           \
    store_add_row(store, table, (struct value[]){__VA_ARGS__},                                     \
                  G_N_ELEMENTS(((struct value[]){__VA_ARGS__})))

/* Notes in a plain store what it was made from; and whether that, and the schema, are the same. */
void store_set_origin(struct store *store, const char *origin);
bool store_has_origin(struct store *store, const char *origin);

/* Finishes the store, and gives it its name. It stays open for reading. */
MUST_CHECK bool store_commit(struct store *store, struct error *err);

/* Opens a store of any released version as one of the current version. The file is only read. */
MUST_CHECK bool store_open(struct store *store, const char *path, struct error *err);

/* For one of many open stores: it stays readable, but holds no descriptor and little memory. */
void store_set_aside(struct store *store);

/* Makes the views of a plain store usable, as this program defines them: the file's are not
 * trusted. Nothing can be written afterwards. */
void store_use_own_views(struct store *store);

/* Like sql_check(); a cached store that has failed is removed, so that the next run rebuilds it. */
MUST_CHECK bool store_check(struct store *store, struct error *err);

/* Also needed after a failure to create or open. */
void store_close(struct store *store);
