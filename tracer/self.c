#include "tracer/self.h"

#include <errno.h>

THREAD_LOCAL struct self self;

NOINLINE void self_run_deferred_signals(void) {
    int saved = errno;
    uint64_t deferred = atomic_exchange(&self.deferred_signals, 0);
    sigset_t set;
    sigemptyset(&set);
    for (int number = 1; deferred; number++, deferred >>= 1)
        if (deferred & 1)
            sigaddset(&set, number);
    next.pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    errno = saved;
}
