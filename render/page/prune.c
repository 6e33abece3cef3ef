#include "render/page/prune.h"

/* A node that is only a caller takes a few bytes. One with amounts of its own takes many more. */
enum { CALLER_COST = 1, ALLOCATOR_COST = 5 };

/* The weight up to which stacks must go, for those `among` to fit the budget.
 * Positive floats order as their bits do, so the leading bits make a histogram of weights. */
static float find_threshold(const float *weights, const float *own_weights, const bool *among,
                            size_t count, size_t budget) {
    enum { DROPPED_BITS = 16, BINS = 1 << (31 - DROPPED_BITS) };
    g_autofree size_t *bins = memory_new(size_t, BINS);
    for (size_t i = 1; i < count; i++) {
        if (!among[i])
            continue;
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

static bool is_minor(const struct pruning *pruning, uint32_t stack) {
    return pruning->limits.is_minor && pruning->limits.is_minor[stack];
}

static void choose_cuts(struct pruning *pruning, const float *own_weights) {
    const struct pruning_limits *limits = &pruning->limits;
    size_t count = pruning->outline->stacks.count;
    g_autofree float *weights = g_memdup2(own_weights, count * sizeof *own_weights);
    for (size_t i = count - 1; i > 0; i--)
        weights[pruning->outline->stacks.items[i].parent] += weights[i];
    g_autofree bool *is_left = memory_new(bool, count);
    float minor_threshold =
        limits->is_minor
            ? find_threshold(weights, own_weights, limits->is_minor, count, limits->minor_budget)
            : 0;
    for (uint32_t i = 1; i < count; i++)
        is_left[i] = !is_minor(pruning, i) || weights[i] > minor_threshold;
    float threshold = find_threshold(weights, own_weights, is_left, count, limits->budget);
    for (uint32_t i = 1; i < count; i++)
        pruning->is_cut[i] = !is_left[i] || weights[i] <= threshold;
}

void pruning_init(struct pruning *pruning, struct outline *outline, const float *own_weights,
                  struct pruning_limits limits) {
    const struct stack *stacks = outline->stacks.items;
    size_t count = outline->stacks.count;
    *pruning =
        (struct pruning){.outline = outline,
                         .limits = limits,
                         .is_cut = memory_new(bool, count),
                         .cut_frame = classifier_placeholder(outline->classifier, PRUNED_FRAME),
                         .prefixes = memory_new(uint32_t, count)};
    choose_cuts(pruning, own_weights);
    stacks_init(&pruning->stacks);
    for (uint32_t i = 1; i < count; i++) {
        pruning->prefixes[i] = pruning->prefixes[stacks[i].parent];
        if (pruning->is_cut[i]) {
            pruning->cut_count++;
            continue;
        }
        array_push(&pruning->stacks, (struct stack){pruning->prefixes[i], stacks[i].frame});
        pruning->prefixes[i] = (uint32_t)pruning->stacks.count - 1;
    }
}

void pruning_free(struct pruning *pruning) {
    g_free(pruning->is_cut);
    g_free(pruning->prefixes);
    stacks_free(&pruning->stacks);
}

uint32_t pruning_stack(struct pruning *pruning, uint32_t stack) {
    uint32_t prefix = pruning->prefixes[stack];
    if (!pruning->is_cut[stack])
        return prefix;
    uint32_t cut = stacks_push(&pruning->stacks, prefix, pruning->cut_frame);
    if (!pruning->limits.keeps_leaves || is_minor(pruning, stack))
        return cut;
    return stacks_push(&pruning->stacks, cut, pruning->outline->stacks.items[stack].frame);
}
