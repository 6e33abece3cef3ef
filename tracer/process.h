/* The recording's life in a process: its start, pauses, forks and exit. */
#pragma once

#include "tracer/thread.h"

extern struct process {
    atomic_bool started;
    pid_t pid;         /* not the caller's in a child of vfork(), which shares all this */
    int64_t period_ns; /* of CPU samples; 0 unless those are, or were, being taken */
    atomic_uint pauses;
} process;

/* Joins the recording if the process is new, by exec or by fork. True if it is now recorded. */
bool process_join(void);

/* The first call of any kind joins: other libraries' constructors and fork handlers run before
 * this one's, and some forks run no handlers. */
static ALWAYS_INLINE bool process_is_recorded(void) {
    return !UNLIKELY(ring_get() == NULL) || process_join();
}

static ALWAYS_INLINE bool process_is_paused(void) {
    return atomic_load_explicit(&process.pauses, memory_order_relaxed) != 0;
}
