/* CPU samples of the threads that a process has already when a recorder attaches.
 *
 * Their timers are made for them, and each takes its own over at its first signal. No thread gets
 * an alternate stack or a change of mask, since neither could be undone from outside it. */
#pragma once

#include "tracer/tasks.h"

/* These two need the ring's lock. A thread that blocks the signal, or would take it for one of the
 * program's, gets no timer. */
void attached_claim_signal(void);
void attached_start_timer(const struct task_status *task);

/* Before the ring closes: counts the threads without a timer that have used CPU time. */
void attached_count_gaps(void);

/* After it has: ends every timer, and gives the signal back. */
void attached_stop_timers(void);
