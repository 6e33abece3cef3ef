/* Amounts on a tree of stacks: each node's total, and its callees from the heaviest down. */
#pragma once

#include "model/amount.h"
#include "model/catalog.h"

struct calltree {
    const struct stack *stacks; /* borrowed; the table must not grow while the tree is in use */
    size_t count;
    struct amount *own, *total;
    int64_t *weight;    /* the sum of magnitudes, which gives a node its width when signs differ */
    uint32_t *children; /* those of node N are from first_child[N] to before first_child[N + 1] */
    uint32_t *first_child;
};

/* Takes over `own`, which has an amount for each stack. Nodes with nothing under them are nobody's
 * children. */
void calltree_build(struct calltree *tree, const stack_table *stacks, struct amount *own);
void calltree_free(struct calltree *tree);

/* Calls `visit` for each node below the root, callers first. */
void calltree_walk(const struct calltree *tree, void (*visit)(void *context, uint32_t node),
                   void *context);
