#include "tracer/transport/lock.h"

#include "tracer/transport/channel.h"

#include <linux/membarrier.h>

enum { UNLOCKED, LOCKED, CONTENDED };
enum { SPINS = 100, NAP_NS = 100 * 1000 * 1000, SHORT_NAP_NS = 50 * 1000 };

/* Taking the bias away costs about as much as this many atomic instructions save, times two. */
enum { STREAK_FOR_BIAS = 1024 };

THREAD_LOCAL atomic_bool *lock_own_flag;

void lock_allow_bias(struct lock *lock) {
    lock->may_bias = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

static void relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static bool wait_for_state(struct lock *lock, lock_patience *keeps_waiting) {
    for (int spin = 0; spin < SPINS; spin++) {
        relax();
        if (atomic_load_explicit(&lock->state, memory_order_relaxed) == UNLOCKED &&
            atomic_compare_exchange_weak(&lock->state, &(unsigned){UNLOCKED}, LOCKED))
            return true;
    }
    for (int64_t waited_ns = 0; atomic_exchange(&lock->state, CONTENDED) != UNLOCKED;) {
        waited_ns += channel_wait(&lock->state, CONTENDED, NAP_NS) ? NAP_NS : 0;
        if (!keeps_waiting(&waited_ns))
            return false;
    }
    return true;
}

/* After the barrier, the other thread has either set its flag or will see that the bias is gone. */
static bool take_bias_away(struct lock *lock, lock_patience *keeps_waiting) {
    atomic_bool *flag = atomic_exchange(&lock->biased, NULL);
    atomic_uint nothing = 0;
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0) {
        lock->may_bias = false;
        channel_wait(&nothing, 0, NAP_NS); /* far longer than any store stays unseen */
    }
    for (int spin = 0; *flag && spin < SPINS; spin++)
        relax();
    for (int64_t waited_ns = 0; *flag;) {
        waited_ns += channel_wait(&nothing, 0, SHORT_NAP_NS) ? SHORT_NAP_NS : 0;
        if (!keeps_waiting(&waited_ns)) {
            lock->biased = flag; /* or the next would not wait for that thread */
            return false;
        }
    }
    return true;
}

NOINLINE bool lock_take_slowly(struct lock *lock, lock_patience *keeps_waiting) {
    if (!atomic_compare_exchange_strong(&lock->state, &(unsigned){UNLOCKED}, LOCKED) &&
        !wait_for_state(lock, keeps_waiting))
        return false;
    if (atomic_load_explicit(&lock->biased, memory_order_relaxed) &&
        !take_bias_away(lock, keeps_waiting)) {
        lock_release_slowly(lock);
        return false;
    }
    lock->streak = lock->last == lock_own_flag ? lock->streak + 1 : 0;
    lock->last = lock_own_flag;
    if (lock->streak == STREAK_FOR_BIAS && lock->may_bias)
        lock->biased = lock_own_flag;
    return true;
}

NOINLINE void lock_release_slowly(struct lock *lock) {
    if (atomic_exchange(&lock->state, UNLOCKED) == CONTENDED)
        channel_wake(&lock->state);
}

void lock_end_bias(struct lock *lock, lock_patience *keeps_waiting) {
    if (!lock_take_slowly(lock, keeps_waiting))
        return;
    lock->may_bias = false;
    lock->biased = NULL;
    lock_release_slowly(lock);
}
