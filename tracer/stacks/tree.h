/* The stacks that the capture has so far, as a tree of numbered nodes. All need the ring's lock. */
#pragma once

#include "tracer/stacks/images.h"
#include "tracer/stacks/stack.h"

/* The node of the stack's innermost step. Writes whatever the capture lacks to define it. */
uint32_t tree_node(struct stack *stack);

/* The same for one more step below a node. */
uint32_t tree_child(uint32_t parent, struct step step);

/* Changes when nodes that were given before must no longer be used. */
unsigned tree_version(void);

/* In the child of a fork, whose capture has no nodes yet. */
void tree_restart(void);
