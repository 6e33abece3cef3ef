#include "analysis/views/folding.h"

struct frame_facts {
    uint32_t function;
    uint32_t library; /* the placeholder for a chain that it begins; 0 if it is not foreign */
};

struct step {
    uint32_t node, repeats;
    bool in_library;
};

struct folder {
    struct folding *folding;
    struct classifier *classifier;
    const struct stack *stacks;
    struct folds folds;
    struct frame_facts *by_frame;
    struct step *steps; /* by the outline's stacks */
};

static struct frame_facts facts_of(struct folder *folder, uint32_t frame) {
    struct frame_facts *facts = &folder->by_frame[frame];
    if (facts->function || frame == FRAME_NONE)
        return *facts;
    struct classifier *classifier = folder->classifier;
    facts->function = outline_group(classifier, frame, GROUP_FUNCTION);
    if (folding_is_foreign(classifier, frame)) {
        const char *package =
            profile_name(classifier->profile, classify(classifier, frame).package);
        g_autofree char *name = g_strdup_printf("(frames in %s)", *package ? package : "libraries");
        facts->library = classifier_placeholder(classifier, name);
    }
    return *facts;
}

/* The frame by which the user's code enters a library stays. */
static struct step take_step(struct folder *folder, struct stack stack) {
    struct step above = folder->steps[stack.parent];
    struct frame_facts here = facts_of(folder, stack.frame);
    struct frame_facts caller = facts_of(folder, folder->stacks[stack.parent].frame);
    stack_table *nodes = &folder->folding->stacks;
    if (folder->folds.libraries && here.library && (caller.library || stack.parent == STACK_EMPTY))
        return above.in_library
                   ? above
                   : (struct step){stacks_push(nodes, above.node, here.library), 0, true};
    if (folder->folds.recursion && here.function == caller.function)
        return (struct step){above.node, above.repeats + 1, false};
    return (struct step){stacks_push(nodes, above.node, stack.frame), 0, false};
}

static uint32_t end_node(struct folder *folder, uint32_t stack) {
    stack_table *nodes = &folder->folding->stacks;
    struct step step = folder->steps[stack];
    uint32_t frame = folder->stacks[stack].frame;
    if (step.in_library && folder->folds.keeps_innermost)
        return stacks_push(nodes, folder->steps[folder->stacks[stack].parent].node, frame);
    /* A recursion ends on another line than the one that recurs, and that line is worth seeing. */
    bool differs = step.repeats && nodes->items[step.node].frame != frame;
    return differs ? stacks_push(nodes, step.node, frame) : step.node;
}

static uint32_t outermost(const stack_table *nodes, uint32_t node) {
    while (nodes->items[node].parent != STACK_EMPTY)
        node = nodes->items[node].parent;
    return node;
}

void folding_build(struct folding *folding, const struct outline *outline,
                   const uint32_t *site_stacks, const struct owners *owners, struct folds folds) {
    const struct profile *profile = outline->classifier->profile;
    *folding = (struct folding){.site_nodes = memory_new(uint32_t, profile->sites.count),
                                .site_count = profile->sites.count};
    stacks_init(&folding->stacks);
    struct folder folder = {folding,
                            outline->classifier,
                            outline->stacks.items,
                            folds,
                            memory_new(struct frame_facts, profile->catalog.frames.count),
                            memory_new(struct step, outline->stacks.count)};
    for (size_t stack = 1; stack < outline->stacks.count; stack++)
        folder.steps[stack] = take_step(&folder, folder.stacks[stack]);
    for (size_t site = 0; site < profile->sites.count; site++) {
        uint32_t node = end_node(&folder, site_stacks[site]);
        if (folds.imports &&
            owners_frame(owners, profile->sites.items[site].stack) == owners->imports) {
            uint32_t root =
                outline->options.split_threads ? outermost(&folding->stacks, node) : STACK_EMPTY;
            node = stacks_push(&folding->stacks, root, owners->imports);
        }
        folding->site_nodes[site] = node;
    }
    array_resize(&folding->repeats, folding->stacks.count);
    for (size_t stack = 1; stack < outline->stacks.count; stack++) {
        uint32_t *repeats = &folding->repeats.items[folder.steps[stack].node];
        *repeats = MAX(*repeats, folder.steps[stack].repeats);
    }
    folding->links = stacks_link(&folding->stacks);
    g_free(folder.by_frame);
    g_free(folder.steps);
}

void folding_free(struct folding *folding) {
    stacks_free(&folding->stacks);
    array_free(&folding->repeats);
    g_free(folding->site_nodes);
    g_free(folding->links);
    *folding = (struct folding){0};
}
