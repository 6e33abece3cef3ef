#include "analysis/views/biggest.h"

static int largest_first(const void *left, const void *right, void *amounts) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct amount *own = amounts;
    int order = ORDER(magnitude(own[b].value), magnitude(own[a].value));
    return order ? order : ORDER(a, b);
}

void biggest_order(const struct amount *own, size_t count, id_array *order) {
    order->count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!amount_is_zero(own[i]))
            array_push(order, i);
    array_sort(order, largest_first, (void *)own);
}

/* How far a stack gets in the kept tree. */
struct reach {
    uint32_t node;
    bool whole;
};

static struct reach step(stack_table *kept, struct reach from, uint32_t frame) {
    const struct stack key = {from.node, frame};
    uint32_t next = from.whole ? stacks_find(kept, key) : TABLE_ABSENT;
    return next == TABLE_ABSENT ? (struct reach){from.node, false} : (struct reach){next, true};
}

static struct reach *find_reaches(const stack_table *stacks, const struct amount *own,
                                  bool inverted, stack_table *kept) {
    struct reach *reaches = memory_new(struct reach, stacks->count);
    reaches[STACK_EMPTY].whole = true;
    for (uint32_t i = 1; i < stacks->count; i++) {
        if (!inverted) {
            reaches[i] = step(kept, reaches[stacks->items[i].parent], stacks->items[i].frame);
        } else if (!amount_is_zero(own[i])) {
            reaches[i].whole = true;
            for (uint32_t at = i; at && reaches[i].whole; at = stacks->items[at].parent)
                reaches[i] = step(kept, reaches[i], stacks->items[at].frame);
        }
    }
    return reaches;
}

struct amount *biggest_keep(const stack_table *stacks, const struct amount *own,
                            const struct biggest_options *options, stack_table *kept) {
    id_array order = {0}, path = {0};
    biggest_order(own, stacks->count, &order);
    stacks_init(kept);
    for (size_t i = 0; i < MIN(order.count, options->most_stacks); i++) {
        stacks_unwind(stacks, order.items[i], &path);
        uint32_t node = STACK_EMPTY;
        for (size_t j = 0; j < path.count; j++)
            node = stacks_push(kept, node, path.items[options->inverted ? path.count - 1 - j : j]);
    }
    g_autofree struct reach *reaches = find_reaches(stacks, own, options->inverted, kept);
    struct amount *amounts = memory_new(struct amount, 2 * kept->count);
    for (size_t i = 0; i < order.count; i++) {
        struct reach reach = reaches[order.items[i]];
        uint32_t node =
            reach.whole ? reach.node : stacks_push(kept, reach.node, options->remainder_frame);
        amount_add(&amounts[node], own[order.items[i]]);
    }
    array_free(&order);
    array_free(&path);
    return amounts;
}
