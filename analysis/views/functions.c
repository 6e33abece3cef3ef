#include "analysis/views/functions.h"

static void mark_outermost(struct function_index *index) {
    const struct stack *stacks = index->stacks->items;
    g_autofree struct stack_link *links = stacks_link(index->stacks);
    g_autofree uint32_t *active = memory_new(uint32_t, index->catalog->frames.count);
    for (uint32_t node = links[STACK_EMPTY].first_child; node;) {
        index->outermost[node] = active[function_index_group(index, node)]++ == 0;
        uint32_t next = links[node].first_child;
        for (; !next && node; node = stacks[node].parent) {
            active[function_index_group(index, node)]--;
            next = links[node].next_sibling;
        }
        node = next;
    }
}

void function_index_build(struct function_index *index, const stack_table *stacks,
                          struct classifier *classifier, enum grouping grouping) {
    const struct catalog *catalog = &classifier->profile->catalog;
    *index = (struct function_index){.catalog = catalog,
                                     .stacks = stacks,
                                     .groups = memory_new(uint32_t, catalog->frames.count),
                                     .outermost = memory_new(bool, stacks->count)};
    for (size_t node = 1; node < stacks->count; node++) {
        uint32_t frame = stacks->items[node].frame;
        if (!index->groups[frame])
            index->groups[frame] = outline_group(classifier, frame, grouping);
    }
    mark_outermost(index);
}

void function_index_free(struct function_index *index) {
    g_clear_pointer(&index->groups, g_free);
    g_clear_pointer(&index->outermost, g_free);
}

/* Takes over `by_frame`, and lists those of its rows that hold anything. */
static void list_rows(const struct function_index *index, struct function_row *by_frame,
                      function_rows *rows) {
    rows->count = 0;
    for (uint32_t frame = 1; frame < index->catalog->frames.count; frame++) {
        by_frame[frame].frame = frame;
        if (!amount_is_zero(by_frame[frame].own) || !amount_is_zero(by_frame[frame].total))
            array_push(rows, by_frame[frame]);
    }
    g_free(by_frame);
}

void functions_tabulate(const struct function_index *index, const struct amount *own,
                        function_rows *rows) {
    struct function_row *by_frame = memory_new(struct function_row, index->catalog->frames.count);
    g_autofree struct amount *below = memory_new(struct amount, index->stacks->count);
    for (size_t node = index->stacks->count - 1; node > 0; node--) {
        struct amount total = below[node];
        amount_add(&total, own[node]);
        if (amount_is_zero(total) && amount_is_zero(own[node]))
            continue;
        amount_add(&below[index->stacks->items[node].parent], total);
        struct function_row *row = &by_frame[function_index_group(index, node)];
        amount_add(&row->own, own[node]);
        if (index->outermost[node])
            amount_add(&row->total, total);
    }
    list_rows(index, by_frame, rows);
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
void functions_neighbours(const struct function_index *index, const struct amount *own,
                          uint32_t frame, function_rows *callers, function_rows *callees) {
    size_t count = index->stacks->count;
    struct function_row *above = memory_new(struct function_row, index->catalog->frames.count);
    struct function_row *below = memory_new(struct function_row, index->catalog->frames.count);
    struct sides {
        uint32_t caller, callee; /* the callee is `frame` itself at its occurrence */
    };
    g_autofree struct sides *sides = memory_new(struct sides, count);
    for (size_t node = 1; node < count; node++) {
        uint32_t parent = index->stacks->items[node].parent,
                 group = function_index_group(index, node);
        struct sides found = sides[parent];
        if (group == frame && !found.callee)
            found.caller = function_index_group(index, parent);
        if (group == frame || found.callee == frame)
            found.callee = group;
        if (!found.callee)
            continue;
        sides[node] = found;
        amount_add(&above[found.caller].total, own[node]);
        if (found.callee != frame)
            amount_add(&below[found.callee].total, own[node]);
    }
    list_rows(index, above, callers);
    list_rows(index, below, callees);
    functions_sort(callers, index->catalog, ORDER_TOTAL);
    functions_sort(callees, index->catalog, ORDER_TOTAL);
}
