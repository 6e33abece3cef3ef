/* The recording's life in a process: its start, pauses, forks and exit. */
#pragma once

#include "tracer/thread.h"

extern struct process {
    atomic_bool started;
    int64_t period_ns; /* of CPU samples; 0 unless those are, or were, being taken */
    atomic_uint pauses;
} process;

void process_start(void);

/* Other libraries' constructors run before this one's, so the first call of any kind starts it. */
static ALWAYS_INLINE bool process_is_recorded(void) {
    if (UNLIKELY(!atomic_load_explicit(&process.started, memory_order_relaxed)))
        process_start();
    return ring_get() != NULL;
}

static ALWAYS_INLINE bool process_is_paused(void) {
    return atomic_load_explicit(&process.pauses, memory_order_relaxed) != 0;
}
