/* A user's own SQL, run read-only on a plain store. */
#pragma once

#include "store/store.h"

struct query {
    struct row_source rows;
    struct store *store;
    struct stmt stmt;
    struct value *values;
};

/* query_finish() must follow if this succeeds. */
MUST_CHECK bool query_begin(struct query *query, struct store *store, const char *text,
                            struct error *err);

/* Releases the query, and says whether its rows ended without a fault. */
MUST_CHECK bool query_finish(struct query *query, struct error *err);
