/* One capture's SQLite store: making a new one, and opening one that cannot be trusted. */
#pragma once

#include "base/scratch.h"
#include "model/epoch.h"
#include "model/facts.h"
#include "model/metric.h"
#include "store/sql.h"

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
