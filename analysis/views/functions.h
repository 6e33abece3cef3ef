/* Amounts on a tree of stacks, as a table with a row for each function. */
#pragma once

#include "analysis/select/outline.h"

struct function_row {
    uint32_t frame;
    struct amount own;   /* of the stacks that end with it */
    struct amount total; /* of those that have it anywhere, once however often it recurs */
};

typedef ARRAY(struct function_row) function_rows;

/* All but the last sort by magnitude, largest first. */
enum function_order { ORDER_TOTAL, ORDER_OWN, ORDER_COUNT, ORDER_NAME };

/* What tables need to know about a tree, whatever the amounts on it are. */
struct function_index {
    const struct catalog *catalog;
    const stack_table *stacks; /* must not grow while the index is in use */
    uint32_t *groups;          /* by frame: the frame of its row */
    bool *outermost;           /* by stack: no caller is in the same row */
};

/* GROUP_LINE takes the frames as they are. */
void function_index_build(struct function_index *index, const stack_table *stacks,
                          struct classifier *classifier, enum grouping grouping);
void function_index_free(struct function_index *index);

/* The frame of the row that a stack ends with. */
static inline uint32_t function_index_group(const struct function_index *index, size_t stack) {
    return index->groups[index->stacks->items[stack].frame];
}

/* `own` is by stack. Replaces the content of *rows. */
void functions_tabulate(const struct function_index *index, const struct amount *own,
                        function_rows *rows);
void functions_sort(function_rows *rows, const struct catalog *catalog, enum function_order order);

/* The direct callers and callees of a row's frame, each with the total that passes between them. */
void functions_neighbours(const struct function_index *index, const struct amount *own,
                          uint32_t frame, function_rows *callers, function_rows *callees);
