/* What interrupting a system call does to it, and what the call says about its thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct system_call {
    int64_t number; /* negative outside any */
    uint64_t arguments[6];
};

/* Whether it is a wait that goes on unharmed after an interruption, and that the C library never
 * makes for a lock of its own. A write is not, since it would come back short. */
bool waits_is_plain(const struct system_call *call);

/* Whether it waits on a word of memory as the C library's locks do, and as others' may. */
bool waits_may_be_for_lock(const struct system_call *call);

/* Whether it fails with EINTR after a stop, having done nothing, though no handler has run. */
bool waits_fails_when_stopped(const struct system_call *call);
