/* Starts a census: finds, for each live block, the shortest path from a root that keeps it.
 *
 * The work is done in a copy-on-write copy of the process, so the program pauses only for the
 * copying, and a fault or a hang costs only that census. The copy is not the program's child, has
 * none of its files, and is made without its fork handlers. */
#pragma once

#include "tracer/transport/ring.h"

/* Whether the collector has asked for one. */
static ALWAYS_INLINE bool census_is_due(void) {
    const struct channel_ring *ring = ring_get();
    return ring && atomic_load_explicit(&ring->census_is_due, memory_order_relaxed);
}

/* To be called from the program's side of an allocator, when no block is half made. It does nothing
 * if this is not the moment: the caller lacks Python's GIL, or another thread is in realloc(). */
void census_take(bool is_last);
