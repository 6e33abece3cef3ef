#include "analysis/views/calltree.h"

static int heaviest_first(const void *left, const void *right, void *weights) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int64_t *weight = weights;
    return weight[a] != weight[b] ? ORDER(weight[b], weight[a]) : ORDER(a, b);
}

void calltree_build(struct calltree *tree, const stack_table *stacks, struct amount *own) {
    size_t count = stacks->count;
    *tree = (struct calltree){.stacks = stacks->items,
                              .count = count,
                              .own = own,
                              .total = memory_new(struct amount, count),
                              .weight = memory_new(int64_t, count),
                              .children = memory_new(uint32_t, count),
                              .first_child = memory_new(uint32_t, count + 1)};
    g_autofree bool *used = memory_new(bool, count);
    for (size_t node = count; node-- > 0;) {
        uint32_t parent = tree->stacks[node].parent;
        amount_add(&tree->total[node], own[node]);
        tree->weight[node] += magnitude(own[node].value);
        used[node] = used[node] || !amount_is_zero(own[node]);
        if (node == STACK_EMPTY || !used[node])
            continue;
        amount_add(&tree->total[parent], tree->total[node]);
        tree->weight[parent] += tree->weight[node];
        tree->first_child[parent]++;
        used[parent] = true;
    }
    for (size_t node = 1; node <= count; node++)
        tree->first_child[node] += tree->first_child[node - 1];
    for (uint32_t node = (uint32_t)count - 1; node > 0; node--)
        if (used[node])
            tree->children[--tree->first_child[tree->stacks[node].parent]] = node;
    for (size_t node = 0; node < count; node++)
        array_sort_items(tree->children + tree->first_child[node],
                         tree->first_child[node + 1] - tree->first_child[node],
                         sizeof *tree->children, heaviest_first, tree->weight);
}

void calltree_free(struct calltree *tree) {
    g_free(tree->own);
    g_free(tree->total);
    g_free(tree->weight);
    g_free(tree->children);
    g_free(tree->first_child);
    *tree = (struct calltree){0};
}

void calltree_walk(const struct calltree *tree, void (*visit)(void *context, uint32_t node),
                   void *context) {
    id_array next_child = {0};
    uint32_t node = STACK_EMPTY, at = tree->first_child[node];
    while (at < tree->first_child[node + 1] || node != STACK_EMPTY) {
        if (at < tree->first_child[node + 1]) {
            array_push(&next_child, at + 1);
            node = tree->children[at];
            at = tree->first_child[node];
            visit(context, node);
        } else {
            node = tree->stacks[node].parent;
            at = next_child.items[--next_child.count];
        }
    }
    array_free(&next_child);
}
