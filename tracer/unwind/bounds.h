/* Which memory the unwinder can read without a fault. Safe in a signal handler. */
#pragma once

#include <pthread.h>
#include <stdint.h>

extern pthread_t bounds_main_thread; /* 0 until the library has been initialised */

/* Everything from the address up to the result can be read; 0 if the address itself cannot. That is
 * the top of the stack for an address on the thread's own, and otherwise the end of its page. */
uintptr_t bounds_readable_end(uintptr_t address);
