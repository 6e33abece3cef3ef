/* What the library keeps for each thread. */
#pragma once

#include "tracer/labels.h"
#include "tracer/python/frames.h"
#include "tracer/sampler/timer.h"
#include "tracer/self.h"
#include "tracer/stacks/stack.h"
#include "tracer/transport/ring.h"

/* Large, mostly untouched, and never unmapped: a later thread takes it over. */
struct thread {
    struct thread *older;
    pid_t id;
    pthread_t handle;
    atomic_bool leaving;
    atomic_bool holds_lock;
    volatile bool is_resizing_unseen; /* it is inside realloc(), with blocks that are not picked */
    const void *resized; /* a block that is inside realloc(), until its free is written */
    struct thread *next_resizing;
    struct sampler sampler;
    struct stack stack;
    struct python_frames python;
    struct labels labels;
};

/* NULL until thread_get() has made it. */
extern THREAD_LOCAL struct thread *thread_current;

bool threads_start(void);

/* In the child of a fork, which has only the calling thread. */
void threads_restart(void);

/* Needs the ring's lock. */
void threads_write_name(pid_t id, const char *name);

/* For a recorder that leaves. */
void threads_stop_timers(void);

/* As the calling thread or its process ends: counts what the thread can be seen to have missed. */
void thread_count_gaps(void);

/* A thread that has no state yet will read its name when it gets one. */
void threads_note_name(pthread_t handle, const char *name);

/* The list only ever grows at this end, so it can be walked without the lock. */
struct thread *threads_newest(void);

/* The state that lies lowest of those that overlap these addresses, or NULL. */
const struct thread *threads_first_in(uintptr_t start, uintptr_t end);

/* For a census's copy, in which the other threads stand still. */
bool threads_were_resizing_unseen(void);

struct thread *thread_adopt(void);

/* The caller's, made on first use; NULL if the recording has ended. The caller must be busy, and
 * must not have the ring's lock. */
static ALWAYS_INLINE struct thread *thread_get(void) {
    return thread_current ? thread_current : thread_adopt();
}

/* The node of the stack that has been unwound, with Python's frames in it. Needs the ring's lock.
 */
uint32_t thread_node(struct thread *thread);
