/* Cuts an outline down to the nodes that a page can hold, keeping every total.
 *
 * A stack that is too light becomes its heavy prefix, a frame that marks the cut, and its innermost
 * frame; so what each function allocates itself, and the inverted view's first level, stay right.
 */
#pragma once

#include "analysis/select/outline.h"

#define PRUNED_FRAME "(smaller frames)"

/* A budget is roughly a number of nodes. */
struct pruning_limits {
    size_t budget;
    bool keeps_leaves;
    /* By the outline's stacks, or NULL. These, which include their callees, have a smaller budget
     * among them, and lose their innermost frame when they are cut. */
    const bool *is_minor;
    size_t minor_budget;
};

struct pruning {
    struct outline *outline;
    struct pruning_limits limits;
    bool *is_cut; /* by the outline's stacks */
    uint32_t cut_frame;
    stack_table stacks; /* the result */
    uint32_t *prefixes; /* by the outline's stacks: its kept prefix, in the result */
    size_t cut_count;
};

/* `own_weights` is by the outline's stacks. */
void pruning_init(struct pruning *pruning, struct outline *outline, const float *own_weights,
                  struct pruning_limits limits);
void pruning_free(struct pruning *pruning);

/* What a stack of the outline becomes. */
uint32_t pruning_stack(struct pruning *pruning, uint32_t stack);
