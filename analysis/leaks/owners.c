#include "analysis/leaks/owners.h"

/* An inner frame takes over from an outer one of the same or a lower claim. */
static uint8_t claim_of(struct classifier *classifier, uint32_t frame) {
    struct frame_class known = classify(classifier, frame);
    bool interpreted = classifier->profile->catalog.frames.items[frame].kind != FRAME_NATIVE;
    if (known.role == ROLE_IMPORT && interpreted)
        return 7;
    if (known.role != ROLE_NONE)
        return 1;
    if (interpreted)
        return known.origin == ORIGIN_MINE ? 7 : 6;
    if (known.origin == ORIGIN_MINE)
        return 5;
    return known.origin == ORIGIN_PACKAGE ? 4 : 3;
}

void owners_init(struct owners *owners, struct classifier *classifier) {
    const stack_table *stacks = &classifier->profile->catalog.stacks;
    *owners = (struct owners){.by_stack = memory_new(uint32_t, stacks->count),
                              .imports = classifier_placeholder(classifier, OWNER_IMPORTS),
                              .nobody = classifier_no_stack(classifier),
                              .classifier = classifier};
    g_autofree uint8_t *claims = memory_new(uint8_t, stacks->count);
    for (uint32_t i = 1; i < stacks->count; i++) {
        struct stack stack = stacks->items[i];
        uint8_t claim = claim_of(classifier, stack.frame);
        claims[i] = MAX(claim, claims[stack.parent]);
        owners->by_stack[i] = claim == claims[i] ? i : owners->by_stack[stack.parent];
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
