#include "analysis/leaks/owners.h"

#include "analysis/leaks/wrappers.h"

/* How well a frame answers for what is allocated below it, from the worst up. An inner frame takes
 * over from an outer one that is no better. */
enum fitness {
    FIT_HIDDEN,    /* by the user: it never answers */
    FIT_MACHINERY, /* the interpreter or the profiler, which are in every stack */
    FIT_NATIVE_SYSTEM,
    FIT_NATIVE_PACKAGE,
    FIT_NATIVE_MINE,
    /* Any interpreted line is above native code, which mostly allocates on its behalf. */
    FIT_INTERPRETED_LIBRARY,
    /* An import is as good as the user's line, so that whichever is further in answers. */
    FIT_INTERPRETED_MINE,
};

static enum fitness fitness_of(struct classifier *classifier, uint32_t frame) {
    struct frame_class known = classify(classifier, frame);
    bool interpreted = classifier->profile->catalog.frames.items[frame].kind != FRAME_NATIVE;
    if (known.role == ROLE_IMPORT && interpreted)
        return FIT_INTERPRETED_MINE;
    if (classifier_hides(classifier, frame))
        return FIT_HIDDEN;
    if (known.role != ROLE_NONE)
        return FIT_MACHINERY;
    if (interpreted)
        return known.origin == ORIGIN_MINE ? FIT_INTERPRETED_MINE : FIT_INTERPRETED_LIBRARY;
    if (known.origin == ORIGIN_MINE)
        return FIT_NATIVE_MINE;
    return known.origin == ORIGIN_PACKAGE ? FIT_NATIVE_PACKAGE : FIT_NATIVE_SYSTEM;
}

/* Gives each stack its innermost frame of the best fitness, and each such frame the next one
 * outwards that is as fit. Imports neither have a caller nor are one. */
static void link_chains(struct classifier *classifier, uint32_t *innermost, uint32_t *caller) {
    const stack_table *stacks = &classifier->profile->catalog.stacks;
    g_autofree uint8_t *best = memory_new(uint8_t, stacks->count);
    for (uint32_t i = 1; i < stacks->count; i++) {
        struct stack stack = stacks->items[i];
        uint8_t fitness = (uint8_t)fitness_of(classifier, stack.frame);
        uint32_t outer = innermost[stack.parent];
        best[i] = MAX(fitness, best[stack.parent]);
        innermost[i] = fitness == best[i] && fitness != FIT_HIDDEN ? i : outer;
        if (innermost[i] == i && fitness == best[stack.parent] &&
            !classify(classifier, stack.frame).role &&
            !classify(classifier, stacks->items[outer].frame).role)
            caller[i] = outer;
    }
}

void owners_init(struct owners *owners, struct classifier *classifier) {
    const stack_table *stacks = &classifier->profile->catalog.stacks;
    uint32_t *by_stack = memory_new(uint32_t, stacks->count);
    *owners = (struct owners){.by_stack = by_stack,
                              .imports = classifier_placeholder(classifier, OWNER_IMPORTS),
                              .nobody = classifier_no_stack(classifier),
                              .classifier = classifier};
    g_autofree uint32_t *caller = memory_new(uint32_t, stacks->count);
    link_chains(classifier, by_stack, caller);
    g_autofree bool *is_wrapper =
        wrappers_find(classifier->profile, (struct owner_chains){by_stack, caller});
    /* A prefix comes before its stack, so its answer is final by then. */
    for (uint32_t i = 1; i < stacks->count; i++)
        by_stack[i] =
            by_stack[caller[i] && is_wrapper[stacks->items[i].frame] ? caller[i] : by_stack[i]];
}

void owners_free(struct owners *owners) {
    g_clear_pointer(&owners->by_stack, g_free);
}

uint32_t owners_frame(const struct owners *owners, uint32_t stack) {
    uint32_t frame =
        owners->classifier->profile->catalog.stacks.items[owners->by_stack[stack]].frame;
    if (frame == FRAME_NONE)
        return owners->nobody;
    return classify(owners->classifier, frame).role == ROLE_IMPORT ? owners->imports : frame;
}
