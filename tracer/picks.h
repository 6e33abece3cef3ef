/* Sampling the heap: which allocations are picked, and which live blocks those were.
 *
 * Each thread counts the bytes that it allocates down to the next event of a Poisson process.
 * docs/capture-format.md has the chance that results, by which a reader weighs the blocks. */
#pragma once

#include "tracer/system.h"

#include <stdint.h>

enum { PICKS_GRAIN_BITS = 4, PICKS_FILTER_BITS = 21 };

extern struct picks {
    _Alignas(1 << 16) uint32_t filter[(1 << PICKS_FILTER_BITS) / 32]; /* in whole pages */
    uint64_t period_bytes; /* 0 unless the heap is being sampled */
} picks;

/* So many bytes are certain not to be picked. Never more than the period. */
extern THREAD_LOCAL uint64_t picks_passing_bytes;

/* At the start of a capture, and in the child of any fork. Forgets the picked blocks. */
void picks_restart(uint64_t period_bytes);

/* True if the allocation is not picked, and has been counted. Otherwise picks_decide() tells. A
 * block counts a byte more than its size, so that empty ones are picked too. */
static ALWAYS_INLINE bool picks_pass(size_t size) {
    if (UNLIKELY(size >= picks_passing_bytes))
        return false;
    picks_passing_bytes -= size + 1;
    return true;
}

bool picks_draw(size_t size);

/* Counts an allocation, and gives whether it is to be recorded. Without sampling, all are. */
static ALWAYS_INLINE bool picks_decide(size_t size) {
    return !picks.period_bytes || picks_draw(size);
}

/* Whether any allocation has been counted. */
bool picks_have_drawn(void);

/* Makes picks_pass() false for the thread's next allocation. No chance changes. */
void picks_ask_again(void);

/* Neighbours in the heap are neighbours in the filter, so it is in the cache when they are. */
static ALWAYS_INLINE uint32_t picks_filter_bit(uintptr_t block) {
    return (block ^ block >> PICKS_FILTER_BITS) >> PICKS_GRAIN_BITS &
           ((1 << PICKS_FILTER_BITS) - 1);
}

/* False if the block is certainly not a picked one. It needs no lock: whoever may free a block has
 * come after its allocation, and its bit stays until then. */
static ALWAYS_INLINE bool picks_may_have(const void *block) {
    uint32_t bit = picks_filter_bit((uintptr_t)block);
    return __atomic_load_n(&picks.filter[bit / 32], __ATOMIC_RELAXED) >> bit % 32 & 1;
}

/* These need the ring's lock. The first is false without memory; the second, if it was not there.
 */
bool picks_add(const void *block);
bool picks_remove(const void *block);
