/* Follows each thread's Python stack, and finds the site of each allocation.
 *
 * A program repeats itself, so small direct-mapped caches answer most pushes and allocations. Each
 * step thus has two forms: an inline one that declines what the caches do not know, and a full one,
 * which fails with a fault on the stream. */
#pragma once

#include "reader/memray/definitions.h"

enum { CALL_SLOTS = 1 << 13, SITE_SLOTS = 1 << 14, FRAME_SLOTS = 1 << 11 };

struct cached_call {
    uint64_t key;
    uint32_t caller, stack;
};

struct cached_frame {
    uint64_t key;
    uint32_t frame;
};

struct cached_site {
    uint64_t stack, context;
    uint32_t node, site;
};

/* The first two sites of a stack that has no native frames; nearly always, its only ones. */
struct plain_sites {
    uint32_t contexts[2], sites[2];
};

struct memray_thread {
    ARRAY(struct memray_level) callers;
    struct memray_level level;
    uint64_t skipped_frames;
};

struct memray_calls {
    struct memray_thread thread; /* the current one, whose row in `threads` is out of date */
    uint32_t thread_index;
    uint64_t thread_and_generation;        /* never 0; the low byte is left for an allocator */
    ARRAY(struct plain_sites) plain_sites; /* by stack */
    ARRAY(struct memray_thread) threads;
    struct memray_definitions *definitions;
    struct cached_frame frames[FRAME_SLOTS];
    struct cached_call calls[CALL_SLOTS];
    struct cached_site sites[SITE_SLOTS];
};

/* `calls` must be zeroed. A switch of thread comes next. */
void memray_calls_init(struct memray_calls *calls, struct memray_definitions *definitions);
void memray_calls_free(struct memray_calls *calls);

bool memray_calls_switch(struct memray_calls *calls, uint64_t thread_id);

/* Takes note that the list of images may have changed. */
void memray_calls_refresh(struct memray_calls *calls);

MUST_CHECK bool memray_calls_push(struct memray_calls *calls, const struct memray_record *push);
MUST_CHECK bool memray_calls_pop(struct memray_calls *calls, uint64_t count);

/* NO_SITE after a fault. */
uint32_t memray_calls_site(struct memray_calls *calls, unsigned allocator, uint64_t node);

/* Stacks that were made together are used together, so their slots are neighbours. */
static ALWAYS_INLINE struct cached_call *memray_call_slot(struct memray_calls *calls,
                                                          uint64_t key) {
    return &calls->calls[(calls->thread.level.stack + hash_word(key)) % CALL_SLOTS];
}

static ALWAYS_INLINE bool memray_calls_try_push(struct memray_calls *calls, uint64_t key) {
    struct memray_thread *thread = &calls->thread;
    const struct cached_call *call = memray_call_slot(calls, key);
    size_t depth = thread->callers.count;
    if (G_UNLIKELY(!key || call->key != key || call->caller != thread->level.stack ||
                   depth < thread->skipped_frames || depth == thread->callers.capacity))
        return false;
    thread->callers.items[depth] = (struct memray_level){call->caller, thread->level.outer_loops};
    thread->callers.count = depth + 1;
    thread->level.stack = call->stack;
    return true;
}

static ALWAYS_INLINE bool memray_calls_try_pop(struct memray_calls *calls, uint64_t count) {
    struct memray_thread *thread = &calls->thread;
    if (G_UNLIKELY(count - 1 >= thread->callers.count))
        return false;
    thread->callers.count -= count;
    /* In two parts, as it was stored: one load of both would wait for those stores to finish. */
    const volatile struct memray_level *caller = &thread->callers.items[thread->callers.count];
    thread->level.stack = caller->stack;
    thread->level.outer_loops = caller->outer_loops;
    return true;
}

static ALWAYS_INLINE struct cached_site memray_site_key(const struct memray_calls *calls,
                                                        unsigned allocator, uint64_t node) {
    struct memray_level level = calls->thread.level;
    return (struct cached_site){(uint64_t)level.outer_loops << 32 | level.stack,
                                calls->thread_and_generation | allocator, (uint32_t)node, NO_SITE};
}

static ALWAYS_INLINE struct cached_site *memray_site_slot(struct memray_calls *calls,
                                                          struct cached_site key) {
    return &calls->sites[hash_word(key.stack ^ key.context << 24 ^ (uint64_t)key.node << 36) %
                         SITE_SLOTS];
}

/* Knows only of sites that memray_calls_site() has given. */
static ALWAYS_INLINE bool memray_calls_try_site(struct memray_calls *calls, unsigned allocator,
                                                uint64_t node, uint32_t *site) {
    if (G_LIKELY(!node)) {
        const struct plain_sites *known = &calls->plain_sites.items[calls->thread.level.stack];
        uint32_t context = (uint32_t)calls->thread_and_generation | allocator;
        *site = known->sites[0];
        if (G_LIKELY(known->contexts[0] == context))
            return true;
        *site = known->sites[1];
        if (G_LIKELY(known->contexts[1] == context))
            return true;
    }
    struct cached_site key = memray_site_key(calls, allocator, node);
    const struct cached_site *cached = memray_site_slot(calls, key);
    *site = cached->site;
    return cached->stack == key.stack && cached->context == key.context && cached->node == node;
}
