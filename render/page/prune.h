/* Cuts an outline down to the nodes that a page can hold, keeping every total.
 *
 * A stack that is too light becomes its heavy prefix, a frame that marks the cut, and its innermost
 * frame; so what each function allocates itself, and the inverted view's first level, stay right.
 */
#pragma once

#include "analysis/select/outline.h"

#define PRUNED_FRAME "(smaller frames)"

struct pruning {
    struct outline *outline;
    float *weights;  /* by the outline's stacks, callees included */
    float threshold; /* stacks of at most this weight are cut */
    bool keeps_leaves;
    uint32_t cut_frame;
    stack_table stacks; /* the result */
    uint32_t *prefixes; /* by the outline's stacks: its kept prefix, in the result */
    size_t cut_count;
};

/* `own_weights` is by the outline's stacks. The budget is roughly a number of nodes. */
void pruning_init(struct pruning *pruning, struct outline *outline, const float *own_weights,
                  size_t budget, bool keeps_leaves);
void pruning_free(struct pruning *pruning);

/* What a stack of the outline becomes. */
uint32_t pruning_stack(struct pruning *pruning, uint32_t stack);

static inline bool pruning_cuts(const struct pruning *pruning, uint32_t stack) {
    return stack != STACK_EMPTY && pruning->weights[stack] <= pruning->threshold;
}
