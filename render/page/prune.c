#include "render/page/prune.h"

/* A node that is only a caller takes a few bytes. One with amounts of its own takes many more. */
enum { CALLER_COST = 1, ALLOCATOR_COST = 5 };

/* Positive floats order as their bits do, so the leading bits make a histogram of weights. */
static float find_threshold(const float *weights, const float *own_weights, size_t count,
                            size_t budget) {
    enum { DROPPED_BITS = 16, BINS = 1 << (31 - DROPPED_BITS) };
    g_autofree size_t *bins = memory_new(size_t, BINS);
    for (size_t i = 1; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &weights[i], sizeof bits);
        bins[bits >> DROPPED_BITS & (BINS - 1)] += own_weights[i] ? ALLOCATOR_COST : CALLER_COST;
    }
    uint32_t bin = BINS - 1;
    size_t cost = bins[bin];
    while (bin > 0 && cost <= budget)
        cost += bins[--bin];
    if (cost <= budget)
        return -1;
    uint32_t bits = ((bin + 1) << DROPPED_BITS) - 1;
    float threshold;
    memcpy(&threshold, &bits, sizeof threshold);
    return threshold;
}

void pruning_init(struct pruning *pruning, struct outline *outline, const float *own_weights,
                  size_t budget, bool keeps_leaves) {
    const struct stack *stacks = outline->stacks.items;
    size_t count = outline->stacks.count;
    *pruning =
        (struct pruning){.outline = outline,
                         .weights = g_memdup2(own_weights, count * sizeof *own_weights),
                         .keeps_leaves = keeps_leaves,
                         .cut_frame = classifier_placeholder(outline->classifier, PRUNED_FRAME),
                         .prefixes = memory_new(uint32_t, count)};
    for (size_t i = count - 1; i > 0; i--)
        pruning->weights[stacks[i].parent] += pruning->weights[i];
    pruning->threshold = find_threshold(pruning->weights, own_weights, count, budget);
    stacks_init(&pruning->stacks);
    for (uint32_t i = 1; i < count; i++) {
        pruning->prefixes[i] = pruning->prefixes[stacks[i].parent];
        if (pruning_cuts(pruning, i)) {
            pruning->cut_count++;
            continue;
        }
        array_push(&pruning->stacks, (struct stack){pruning->prefixes[i], stacks[i].frame});
        pruning->prefixes[i] = (uint32_t)pruning->stacks.count - 1;
    }
}

void pruning_free(struct pruning *pruning) {
    g_free(pruning->weights);
    g_free(pruning->prefixes);
    stacks_free(&pruning->stacks);
}

uint32_t pruning_stack(struct pruning *pruning, uint32_t stack) {
    uint32_t prefix = pruning->prefixes[stack];
    if (!pruning_cuts(pruning, stack))
        return prefix;
    uint32_t cut = stacks_push(&pruning->stacks, prefix, pruning->cut_frame);
    if (!pruning->keeps_leaves)
        return cut;
    return stacks_push(&pruning->stacks, cut, pruning->outline->stacks.items[stack].frame);
}
