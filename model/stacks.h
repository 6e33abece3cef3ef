/* A stack is its innermost frame and the stack of that frame's caller, so stacks form a tree and
 * share their prefixes. A parent's id is always the smaller. */
#pragma once

#include "base/table.h"

struct stack {
    uint32_t parent, frame;
};

enum { STACK_EMPTY = 0 }; /* the root */

struct stack_link {
    uint32_t first_child, next_sibling; /* 0 for none */
};

/* The array macros work on it. A stack's first few callees are found through links, which lead to
 * memory that was used lately, as a hash does not; the rest are hashed. */
typedef struct {
    struct stack *items;
    size_t count, capacity;
    ARRAY(struct stack_link) links; /* for the stacks that stacks_push() has seen */
    TABLE(struct stack) unlinked;
    id_array unlinked_ids;
} stack_table;

/* Makes an empty table hold STACK_EMPTY. */
void stacks_init(stack_table *stacks);
void stacks_free(stack_table *stacks);

/* The id of that stack, which is added if it is new. */
uint32_t stacks_push(stack_table *stacks, uint32_t parent, uint32_t frame);

/* Its id, or TABLE_ABSENT. */
uint32_t stacks_find(stack_table *stacks, struct stack stack);

/* Replaces the content of *frames with those of `stack`, outermost first. */
void stacks_unwind(const stack_table *stacks, uint32_t stack, id_array *frames);

/* The whole way down the tree: links that leave out no callee. */
MUST_CHECK struct stack_link *stacks_link(const stack_table *stacks);
