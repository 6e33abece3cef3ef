/* A tree as a table with a row for each frame. */
#pragma once

#include "aggregate/views/calltree.h"

struct function_row {
    uint32_t frame;
    struct amount own;   /* of the stacks that end with it */
    struct amount total; /* of those that have it anywhere, once however often it recurs */
};

typedef ARRAY(struct function_row) function_rows;

/* All but the last sort by magnitude, largest first. */
enum function_order { ORDER_TOTAL, ORDER_OWN, ORDER_COUNT, ORDER_NAME, FUNCTION_ORDERS };

/* Replaces the content of *rows. */
void functions_tabulate(const struct calltree *tree, const struct catalog *catalog,
                        function_rows *rows);
void functions_sort(function_rows *rows, const struct catalog *catalog, enum function_order order);

/* The direct callers and callees of a frame, each with the total that passes between the two. */
void functions_neighbours(const struct calltree *tree, const struct catalog *catalog,
                          uint32_t frame, function_rows *callers, function_rows *callees);
