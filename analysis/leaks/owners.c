#include "analysis/leaks/owners.h"

/* How well a frame answers for what is allocated below it, from the worst up. An inner frame takes
 * over from an outer one that is no better. */
enum fitness {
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
    if (known.role != ROLE_NONE)
        return FIT_MACHINERY;
    if (interpreted)
        return known.origin == ORIGIN_MINE ? FIT_INTERPRETED_MINE : FIT_INTERPRETED_LIBRARY;
    if (known.origin == ORIGIN_MINE)
        return FIT_NATIVE_MINE;
    return known.origin == ORIGIN_PACKAGE ? FIT_NATIVE_PACKAGE : FIT_NATIVE_SYSTEM;
}

void owners_init(struct owners *owners, struct classifier *classifier) {
    const stack_table *stacks = &classifier->profile->catalog.stacks;
    *owners = (struct owners){.by_stack = memory_new(uint32_t, stacks->count),
                              .imports = classifier_placeholder(classifier, OWNER_IMPORTS),
                              .nobody = classifier_no_stack(classifier),
                              .classifier = classifier};
    g_autofree uint8_t *best = memory_new(uint8_t, stacks->count);
    for (uint32_t i = 1; i < stacks->count; i++) {
        struct stack stack = stacks->items[i];
        uint8_t fitness = (uint8_t)fitness_of(classifier, stack.frame);
        best[i] = MAX(fitness, best[stack.parent]);
        owners->by_stack[i] = fitness == best[i] ? i : owners->by_stack[stack.parent];
    }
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
