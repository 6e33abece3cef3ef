/* How much of the calling thread's stack can be read without asking the kernel each time. */
#pragma once

#include <stdint.h>

/* All from the address up to the result is readable. 0 if that is not known, as on a coroutine's
 * stack. Safe in a signal handler. */
uintptr_t bounds_stack_top(uintptr_t address);
