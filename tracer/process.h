/* How this process is being recorded. */
#pragma once

#include "tracer/system.h"

#include <stdint.h>

extern struct process {
    pid_t pid;         /* not the caller's in a child of vfork(), which shares all this */
    int64_t period_ns; /* of CPU samples; 0 unless those are, or were, being taken */
    bool traces_python_allocators, takes_censuses;
    atomic_bool lacks_blocks; /* some were not picked, or are from before or from a pause */
    bool is_all_native;       /* stacks of Python objects have native frames too */
    bool is_attached;         /* the library was loaded into it as it ran */
    atomic_bool misses_frees; /* a picked block's address has been given out again */
    atomic_uint pauses;
} process;

static ALWAYS_INLINE bool process_is_paused(void) {
    return atomic_load_explicit(&process.pauses, memory_order_relaxed) != 0;
}
