#include "analysis/findings/routes.h"

/* Deeper routes are recursion, and only their inner end is kept. */
enum { MOST_FRAMES = 64 };

struct route route_to(const struct owners *owners, uint32_t site) {
    const struct profile *profile = owners->classifier->profile;
    const struct stack *stacks = profile->catalog.stacks.items;
    struct route route = {0};
    id_array *frames = &route.frames;
    for (uint32_t at = owners->by_stack[profile->sites.items[site].stack];
         at != STACK_EMPTY && frames->count < MOST_FRAMES; at = stacks[at].parent) {
        struct frame_class known = classify(owners->classifier, stacks[at].frame);
        if (!frames->count || (known.origin == ORIGIN_MINE && known.role == ROLE_NONE &&
                               stacks[at].frame != array_last(frames)))
            array_push(frames, stacks[at].frame);
    }
    for (size_t i = 0; i < frames->count / 2; i++) {
        uint32_t inner = frames->items[i];
        frames->items[i] = frames->items[frames->count - 1 - i];
        frames->items[frames->count - 1 - i] = inner;
    }
    return route;
}

void route_free(struct route *route) {
    array_free(&route->frames);
}

static bool same_function(const struct catalog *catalog, uint32_t a, uint32_t b) {
    const struct frame *frames = catalog->frames.items;
    return frames[a].function == frames[b].function && frames[a].file == frames[b].file;
}

size_t routes_distance(const struct catalog *catalog, const struct route *a,
                       const struct route *b) {
    const id_array *x = &a->frames, *y = &b->frames;
    if (!x->count || !y->count)
        return SIBLINGS; /* neither near nor far */
    if (same_function(catalog, array_last(x), array_last(y)))
        return catalog->frames.items[array_last(x)].line ==
                       catalog->frames.items[array_last(y)].line
                   ? SAME_LINE
                   : SAME_FUNCTION;
    size_t shared = 0, most = MIN(x->count, y->count);
    while (shared < most && x->items[shared] == y->items[shared])
        shared++;
    shared += shared < most && same_function(catalog, x->items[shared], y->items[shared]);
    return SAME_FUNCTION + x->count + y->count - 2 * shared;
}
