/* The replacements for the functions that set a signal's action or block it. They keep the
 * sampler's signal working in a program that blocks or resets every signal.
 *
 * That is a real-time one that programs rarely use, so SIGPROF stays theirs. The action that the
 * program sets for it is kept aside, and gets those that do not come from the sampler's timers. */
#pragma once

#include <signal.h>

#define SAMPLE_SIGNAL (SIGRTMAX - 3)

void signals_claim(void (*handler)(int, siginfo_t *, void *));

/* For the calling thread. */
void signals_unblock(void);

/* Does with the signal what the program asked for. */
void signals_pass_on(int number, siginfo_t *info, void *context);
