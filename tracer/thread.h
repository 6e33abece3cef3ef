/* What the library keeps for each thread, and the guard against recording its own doings. */
#pragma once

#include "tracer/hooks/handlers.h"
#include "tracer/sampler/sampler.h"
#include "tracer/stacks/stack.h"
#include "tracer/transport/ring.h"

/* Large, mostly untouched, and never unmapped: a later thread takes it over. */
struct thread {
    struct thread *older;
    pid_t id;
    pthread_t handle;
    atomic_bool leaving;
    const void *resized; /* a block that is inside realloc(), until its free is written */
    struct thread *next_resizing;
    struct sampler sampler;
    struct stack stack;
};

enum thread_state {
    THREAD_IN_PROGRAM,
    THREAD_IN_LIBRARY,   /* the program's signal handlers wait until the thread has left */
    THREAD_IN_ALLOCATOR, /* whose own calls are not recorded, and which may wait for a handler */
};

extern THREAD_LOCAL struct self {
    volatile uint8_t busy; /* a thread_state */
    pid_t id;
    struct thread *thread;
    _Atomic uint64_t deferred_signals; /* bit 0 is signal 1 */
} self;

bool threads_start(void);

/* In the child of a fork, which has only the calling thread. */
void threads_restart(void);

/* Signal handlers may run, and may never return, unless the state is THREAD_IN_LIBRARY. */
static ALWAYS_INLINE void thread_set_state(enum thread_state state) {
    atomic_signal_fence(memory_order_seq_cst);
    self.busy = state;
    atomic_signal_fence(memory_order_seq_cst);
    if (state != THREAD_IN_LIBRARY &&
        UNLIKELY(atomic_load_explicit(&self.deferred_signals, memory_order_relaxed)))
        handlers_run_deferred();
}

static ALWAYS_INLINE void thread_set_busy(bool busy) {
    thread_set_state(busy ? THREAD_IN_LIBRARY : THREAD_IN_PROGRAM);
}

/* As the calling thread or its process ends: counts what the thread can be seen to have missed. */
void thread_count_gaps(void);

static ALWAYS_INLINE pid_t thread_id(void) {
    return self.id ? self.id : (self.id = gettid());
}

struct thread *thread_adopt(void);

/* The caller's, made on first use; NULL if the recording has ended. The caller must be busy, and
 * must not have the ring's lock. */
static ALWAYS_INLINE struct thread *thread_get(void) {
    return self.thread ? self.thread : thread_adopt();
}
