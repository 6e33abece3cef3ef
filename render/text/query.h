/* The rows of a user's own query, as a table, JSON or CSV. */
#pragma once

#include "model/value.h"

#include <stdio.h>

enum query_format { QUERY_TABLE, QUERY_JSON, QUERY_CSV };

void query_print(struct row_source *rows, enum query_format format, FILE *out);
