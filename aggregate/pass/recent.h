/* Each thread's latest allocations. One that is freed while it is among them is temporary.
 *
 * The usual threshold needs only the latest two, and those are pointed at, not copied. */
#pragma once

#include "base/array.h"
#include "reader/event.h"

struct recent_thread {
    struct event newer, older; /* an unused one has address 0 */
    struct event *earlier;     /* a ring, if the threshold is above 1 */
    size_t newest;
};

struct recent {
    const struct event *newer, *older; /* of the current thread */
    size_t threshold, mask;
    struct recent_thread *thread;
    ARRAY(struct recent_thread) threads;
};

/* Holds `threshold` + 1 allocations for each thread, and begins on thread 0. */
void recent_init(struct recent *recent, size_t threshold);
void recent_free(struct recent *recent);

/* Copies what recent_add() was given, which may then go. */
void recent_keep(struct recent *recent);

void recent_switch(struct recent *recent, uint32_t thread);

static ALWAYS_INLINE void recent_add(struct recent *recent, const struct event *allocation) {
    if (G_UNLIKELY(recent->threshold > 1))
        recent->thread->earlier[++recent->thread->newest & recent->mask] = *recent->older;
    recent->older = recent->newer;
    recent->newer = allocation;
}

/* An unmap must match in size too. */
static ALWAYS_INLINE bool recent_undoes(const struct event *release, const struct event *allocation,
                                        bool by_size) {
    return allocation->address == release->address &&
           (!by_size || allocation->size == release->size);
}

/* The newest allocation that `release`, whose address must not be 0, undoes; or NULL. */
static ALWAYS_INLINE const struct event *recent_find(const struct recent *recent,
                                                     const struct event *release, bool by_size) {
    if (recent_undoes(release, recent->newer, by_size))
        return recent->newer;
    if (recent_undoes(release, recent->older, by_size))
        return recent->threshold ? recent->older : NULL;
    for (size_t age = 1; G_UNLIKELY(age < recent->threshold); age++) {
        const struct recent_thread *thread = recent->thread;
        const struct event *earlier = &thread->earlier[(thread->newest + 1 - age) & recent->mask];
        if (recent_undoes(release, earlier, by_size))
            return earlier;
    }
    return NULL;
}

static ALWAYS_INLINE void recent_forget_newest(struct recent *recent) {
    static const struct event unused;
    recent->newer = &unused;
}
