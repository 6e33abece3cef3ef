/* Tells the recorder of the processes that it is not recording, so that the capture can say so.
 *
 * A child reports when it starts, when it has done enough to count as one of the program's workers,
 * and when it calls exec. Its last report holds, so it does not matter what came before an exec. */
#pragma once

#include "tracer/transport/ring.h"

/* When the library is loaded. True if the recorder wants this process. */
bool children_begin_program(void);

/* When a recorder attaches. */
void children_begin_attached(void);

/* In the child of a fork that is not followed. */
void children_begin_fork(void);

/* Of the calling process. */
void children_report(enum child_state state);

/* What this process may still allocate before it counts as doing work; 0 if it is not watched. */
extern atomic_size_t children_allowance_bytes;

void children_spend(size_t size_bytes);

/* For an allocation that is not recorded. */
static ALWAYS_INLINE void children_note_allocation(size_t size_bytes) {
    if (atomic_load_explicit(&children_allowance_bytes, memory_order_relaxed))
        children_spend(size_bytes);
}

void children_note_exit(void);

/* Around an exec, in any process. The second gives `result` back, and keeps errno. */
void children_begin_exec(void);
int children_fail_exec(int result);

/* In the parent, after posix_spawn(). */
void children_note_spawn(pid_t child);
