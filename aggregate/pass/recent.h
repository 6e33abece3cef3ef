/* A thread's latest allocations. One that is freed while it is among them is temporary. */
#pragma once

#include "base/array.h"
#include "reader/event.h"

struct recent {
    struct event *ring; /* a power of two long; an unused slot has address 0 */
    size_t mask, length, newest;
};

/* Holds `threshold` + 1 allocations. */
static inline void recent_init(struct recent *recent, size_t threshold) {
    size_t slots = (size_t)1 << g_bit_storage(threshold);
    *recent = (struct recent){
        .ring = memory_new(struct event, slots), .mask = slots - 1, .length = threshold + 1};
}

static ALWAYS_INLINE void recent_add(struct recent *recent, const struct event *allocation) {
    recent->ring[++recent->newest & recent->mask] = *allocation;
}

/* The newest allocation that `release` undoes, or NULL. An unmap must match in size too. */
static ALWAYS_INLINE const struct event *recent_find(const struct recent *recent,
                                                     const struct event *release, bool by_size) {
    if (G_LIKELY(recent->length == 2) && !by_size) { /* the usual threshold, without a loop */
        const struct event *newer = &recent->ring[recent->newest & 1],
                           *older = &recent->ring[~recent->newest & 1];
        const struct event *candidate = newer->address == release->address ? newer : older;
        return candidate->address == release->address ? candidate : NULL;
    }
    for (size_t age = 0; age < recent->length; age++) {
        const struct event *allocation = &recent->ring[(recent->newest - age) & recent->mask];
        if (allocation->address == release->address &&
            (!by_size || allocation->size == release->size))
            return allocation;
    }
    return NULL;
}

static ALWAYS_INLINE void recent_forget_newest(struct recent *recent) {
    recent->ring[recent->newest & recent->mask].address = 0;
}
