/* A mutex that is safe in a signal handler, if the interrupted code is not using it.
 *
 * It is biased: a thread that has taken it many times running, as the only thread or the holder of
 * Python's GIL does, then takes it without an atomic instruction, which would be a third of the
 * cost of recording. Whoever else wants it takes the bias away with membarrier(). */
#pragma once

#include "tracer/system.h"

#include <stdint.h>

struct lock {
    atomic_bool *_Atomic biased; /* the flag of the thread that has the bias, or NULL */
    atomic_uint state;
    bool may_bias;
    const atomic_bool *last; /* the flag of the last thread to take it the slow way */
    unsigned streak;
};

/* Set while the calling thread holds a lock by its bias. Its memory must outlast the thread. With
 * NULL, the thread never gets the bias. */
extern THREAD_LOCAL atomic_bool *lock_own_flag;

/* Is asked now and then during a long wait, and may set the time back. */
typedef bool lock_patience(int64_t *waited_ns);

/* For a lock that is zeroed, in each process. */
void lock_allow_bias(struct lock *lock);

/* For good. */
void lock_end_bias(struct lock *lock, lock_patience *keeps_waiting);

bool lock_take_slowly(struct lock *lock, lock_patience *keeps_waiting);
void lock_release_slowly(struct lock *lock);

/* False if patience ran out. */
static ALWAYS_INLINE bool lock_take(struct lock *lock, lock_patience *keeps_waiting) {
    atomic_bool *flag = lock_own_flag;
    if (flag && atomic_load_explicit(&lock->biased, memory_order_relaxed) == flag) {
        atomic_store_explicit(flag, true, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        if (!UNLIKELY(atomic_load_explicit(&lock->biased, memory_order_acquire) != flag))
            return true;
        atomic_store_explicit(flag, false, memory_order_release);
    }
    return lock_take_slowly(lock, keeps_waiting);
}

static ALWAYS_INLINE void lock_release(struct lock *lock) {
    atomic_bool *flag = lock_own_flag;
    if (flag && atomic_load_explicit(flag, memory_order_relaxed))
        atomic_store_explicit(flag, false, memory_order_release);
    else
        lock_release_slowly(lock);
}
