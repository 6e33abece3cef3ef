/* Keeps the program's signal handlers from running inside the library.
 *
 * There a handler's own calls could not be recorded, a jump out of it would leave the lock taken,
 * and a garbage collector's would suspend the lock's holder. So the kernel is given a wrapper,
 * which sends the signal again, blocked until the thread has left the library. Faults cannot wait,
 * and their handlers are left alone. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* As sigaction(), which puts the wrapper in if `wraps`. It is never given back as the old action.
 */
int handlers_set_action(int number, const struct sigaction *action, struct sigaction *old,
                        bool wraps);

/* Puts the wrapper in for the handlers that the program has already, or takes it out of all. */
void handlers_wrap_all(bool wraps);
