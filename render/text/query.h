/* A user's own SQL, run read-only on a store. */
#pragma once

#include "store/store.h"

#include <stdio.h>

enum query_format { QUERY_TABLE, QUERY_JSON, QUERY_CSV };

MUST_CHECK bool query_print(struct store *store, const char *query, enum query_format format,
                            FILE *out, struct error *err);
