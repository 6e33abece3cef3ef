#include "aggregate/views/functions.h"

struct table {
    const struct calltree *tree;
    function_rows *rows;
    uint32_t *row_by_frame; /* plus 1 */
};

static struct table table_of(const struct calltree *tree, const struct catalog *catalog,
                             function_rows *rows) {
    rows->count = 0;
    return (struct table){tree, rows, memory_new(uint32_t, catalog->frames.count)};
}

static struct function_row *row_of(struct table *table, uint32_t frame) {
    if (!table->row_by_frame[frame]) {
        array_push(table->rows, (struct function_row){.frame = frame});
        table->row_by_frame[frame] = (uint32_t)table->rows->count;
    }
    return &table->rows->items[table->row_by_frame[frame] - 1];
}

static void add_node(void *context, uint32_t node, bool outermost) {
    struct table *table = context;
    struct function_row *row = row_of(table, table->tree->stacks[node].frame);
    amount_add(&row->own, table->tree->own[node]);
    if (outermost)
        amount_add(&row->total, table->tree->total[node]);
}

void functions_tabulate(const struct calltree *tree, const struct catalog *catalog,
                        function_rows *rows) {
    struct table table = table_of(tree, catalog, rows);
    calltree_walk(tree, catalog->frames.count, add_node, &table);
    g_free(table.row_by_frame);
}

struct sorting {
    const struct catalog *catalog;
    enum function_order order;
};

static int compare_rows(const void *left, const void *right, void *context) {
    const struct function_row *a = left, *b = right;
    const struct sorting *sorting = context;
    int64_t keys[][2] = {[ORDER_TOTAL] = {a->total.value, b->total.value},
                         [ORDER_OWN] = {a->own.value, b->own.value},
                         [ORDER_COUNT] = {a->total.count, b->total.count},
                         [ORDER_NAME] = {0, 0}};
    int order = ORDER(magnitude(keys[sorting->order][1]), magnitude(keys[sorting->order][0]));
    if (!order && sorting->order != ORDER_NAME)
        order = ORDER(magnitude(b->own.value), magnitude(a->own.value));
    if (!order)
        order = strcmp(catalog_function(sorting->catalog, a->frame),
                       catalog_function(sorting->catalog, b->frame));
    return order ? order : ORDER(a->frame, b->frame);
}

void functions_sort(function_rows *rows, const struct catalog *catalog, enum function_order order) {
    array_sort(rows, compare_rows, (&(struct sorting){catalog, order}));
}

/* Each stack counts once on each side: for the caller of the frame's outermost occurrence, and for
 * the callee of its innermost one. */
void functions_neighbours(const struct calltree *tree, const struct catalog *catalog,
                          uint32_t frame, function_rows *callers, function_rows *callees) {
    struct table above = table_of(tree, catalog, callers), below = table_of(tree, catalog, callees);
    g_autofree uint32_t *callee = memory_new(uint32_t, tree->count); /* or `frame` itself */
    for (uint32_t node = 1; node < tree->count; node++) {
        struct stack stack = tree->stacks[node];
        uint32_t inherited = callee[stack.parent];
        callee[node] = stack.frame == frame || inherited == frame ? stack.frame : inherited;
        if (stack.frame == frame && !inherited && stack.parent &&
            !amount_is_zero(tree->total[node]))
            amount_add(&row_of(&above, tree->stacks[stack.parent].frame)->total, tree->total[node]);
        if (callee[node] && callee[node] != frame && !amount_is_zero(tree->own[node]))
            amount_add(&row_of(&below, callee[node])->total, tree->own[node]);
    }
    functions_sort(callers, catalog, ORDER_TOTAL);
    functions_sort(callees, catalog, ORDER_TOTAL);
    g_free(above.row_by_frame);
    g_free(below.row_by_frame);
}
