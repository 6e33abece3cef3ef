/* Inserts rows of integers, many with each statement: that takes half as long as one by one. */
#pragma once

#include "store/sql.h"

enum { BULK_ROWS = 128, BULK_MOST_COLUMNS = 6 };

struct bulk {
    struct stmt insert; /* of BULK_ROWS rows */
    const char *table;
    bool first_may_be_null; /* a negative value in the first column stands for NULL */
    size_t columns, count;  /* of the values that wait */
    int64_t values[BULK_ROWS * BULK_MOST_COLUMNS];
};

void bulk_open(struct bulk *bulk, struct sql *sql, const char *table, size_t columns);
void bulk_add(struct bulk *bulk, const int64_t *row);

/* Writes the rows that still wait. */
void bulk_close(struct bulk *bulk);
