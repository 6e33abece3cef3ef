/* The sampler's signal.
 *
 * It is a real-time one that programs rarely use, so SIGPROF stays theirs. The action that the
 * program sets for it is kept aside, and gets those that do not come from the sampler's timers. */
#pragma once

#include <signal.h>

#define SAMPLE_SIGNAL (SIGRTMAX - 3)

extern int signals_claimed; /* its number, once signals_claim() has taken it; or 0 */

void signals_claim(void (*handler)(int, siginfo_t *, void *));

/* Once no timer is left: drops the signals that are pending, and puts the program's action back. */
void signals_release(void);

/* For the calling thread. */
void signals_unblock(void);

/* Does with the signal what the program asked for. */
void signals_pass_on(int number, siginfo_t *info, void *context);

/* As sigaction(), on the action that is kept aside. */
void signals_swap_action(const struct sigaction *act, struct sigaction *oact);
