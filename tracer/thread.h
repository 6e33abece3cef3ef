/* What the library keeps for each thread, and the guard against recording its own doings. */
#pragma once

#include "tracer/ring.h"
#include "tracer/sampler.h"
#include "tracer/stack.h"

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

extern THREAD_LOCAL struct self {
    volatile bool busy; /* in the library, or in an allocator that it has called */
    pid_t id;
    struct thread *thread;
} self;

bool threads_start(void);

/* In the child of a fork, which has only the calling thread. */
void threads_restart(void);

static ALWAYS_INLINE void thread_set_busy(bool busy) {
    atomic_signal_fence(memory_order_seq_cst);
    self.busy = busy;
    atomic_signal_fence(memory_order_seq_cst);
}

static ALWAYS_INLINE pid_t thread_id(void) {
    return self.id ? self.id : (self.id = gettid());
}

struct thread *thread_adopt(void);

/* The caller's, made on first use; NULL if the recording has ended. The caller must be busy, and
 * must not have the ring's lock. */
static ALWAYS_INLINE struct thread *thread_get(void) {
    return self.thread ? self.thread : thread_adopt();
}
