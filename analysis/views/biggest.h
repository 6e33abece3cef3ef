/* A tree cut down to its biggest stacks, as they are or inverted. Every node that stays has its
 * exact total; what goes is left under a remainder frame. */
#pragma once

#include "model/amount.h"
#include "model/catalog.h"

/* Replaces the content of *order with the stacks whose amount is not zero, largest first. */
void biggest_order(const struct amount *own, size_t count, id_array *order);

struct biggest_options {
    size_t most_stacks;
    bool inverted;
    uint32_t remainder_frame;
};

/* Fills the empty table *kept, and returns the own amounts of its stacks. */
MUST_CHECK struct amount *biggest_keep(const stack_table *stacks, const struct amount *own,
                                       const struct biggest_options *options, stack_table *kept);
