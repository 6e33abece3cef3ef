/* The steps that every recorded call goes through. */
#pragma once

#include "tracer/children.h"
#include "tracer/join.h"

/* True if the call is one to record; the thread is then in that state until call_finish(). A call
 * from inside the library is a signal handler's that could not be made to wait. */
static ALWAYS_INLINE bool call_begin(enum thread_state state) {
    if (UNLIKELY(self.busy)) {
        if (self.busy == THREAD_IN_LIBRARY && !process.period_ns)
            ring_count_gap(TRACE_GAP_EVENTS, 1);
        return false;
    }
    if (!join_is_recorded() || process.period_ns)
        return false;
    self_set_state(state);
    return true;
}

/* The same, for a call that takes so much memory. */
static ALWAYS_INLINE bool call_begin_taking(size_t size, enum thread_state state) {
    if (call_begin(state))
        return true;
    children_note_allocation(size);
    return false;
}

static ALWAYS_INLINE void call_finish(int error) {
    self_set_busy(false);
    errno = error;
}

/* The thread, with its stack taken; NULL if allocations are not wanted now. */
static ALWAYS_INLINE struct thread *call_take_stack(void) {
    struct thread *thread = process_is_paused() ? NULL : thread_get();
    if (thread)
        stack_take_here(&thread->stack);
    return thread;
}

static ALWAYS_INLINE bool call_lock_as_thread(void) {
    if (!ring_lock())
        return false;
    ring_write_thread(self_id());
    return true;
}
