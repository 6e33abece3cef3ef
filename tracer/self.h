/* Where the calling thread is, which keeps the library from recording its own doings. */
#pragma once

#include "tracer/system.h"

#include <errno.h>
#include <stdint.h>

enum thread_state {
    THREAD_IN_PROGRAM,
    THREAD_IN_LIBRARY,   /* the program's signal handlers wait until the thread has left */
    THREAD_IN_ALLOCATOR, /* whose own calls are not recorded, and which may wait for a handler */
};

extern THREAD_LOCAL struct self {
    volatile uint8_t busy; /* a thread_state */
    pid_t id;
    int *error;                        /* &errno, which is a call into the C library each time */
    _Atomic uint64_t deferred_signals; /* bit 0 is signal 1 */
} self;

/* Lets in the signals that the calling thread has deferred. Keeps errno. */
void self_run_deferred_signals(void);

/* Signal handlers may run, and may never return, unless the state is THREAD_IN_LIBRARY. */
static ALWAYS_INLINE void self_set_state(enum thread_state state) {
    atomic_signal_fence(memory_order_seq_cst);
    self.busy = state;
    atomic_signal_fence(memory_order_seq_cst);
    if (state != THREAD_IN_LIBRARY &&
        UNLIKELY(atomic_load_explicit(&self.deferred_signals, memory_order_relaxed)))
        self_run_deferred_signals();
}

static ALWAYS_INLINE void self_set_busy(bool busy) {
    self_set_state(busy ? THREAD_IN_LIBRARY : THREAD_IN_PROGRAM);
}

static ALWAYS_INLINE int *self_errno(void) {
    return UNLIKELY(!self.error) ? self.error = &errno : self.error;
}

static ALWAYS_INLINE pid_t self_id(void) {
    return self.id ? self.id : (self.id = gettid());
}
