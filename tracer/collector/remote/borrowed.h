/* A thread of another process, stopped by ptrace, that can be made to call a function.
 *
 * It is whole at every step, even if this process is killed: the function returns into a few
 * instructions that end as a signal handler does, from a frame with all of the thread's state. */
#pragma once

#include "tracer/collector/remote/space.h"
#include "tracer/collector/remote/waits.h"

/* Below the thread's stack pointer: what is written before a call, and what the call may use in
 * all. dlopen() takes about a quarter of that. */
enum { BORROWED_FRAME_BYTES = 16 << 10, BORROWED_STACK_BYTES = 64 << 10 };

struct borrowed {
    struct space *space;
    pid_t id; /* 0 unless a thread is held */
    void (*meanwhile)(
        void *); /* is called during any wait, since the thread may wait for this one */
    void *context;
    uint64_t code, errno_function; /* known once a call has been made */

    /* Where it was stopped. */
    bool was_stopped; /* with its whole process, by a signal */
    uint64_t address, stack_pointer, thread_pointer, mask;
    struct system_call call; /* the one that the stop has interrupted, and that will go on */
};

/* False, with errno, if it could not be stopped: ESRCH if it has ended. */
bool borrowed_stop(struct borrowed *thread, pid_t id);

/* Lets it go on, if one is held. */
void borrowed_release(struct borrowed *thread);

struct borrowed_call {
    uint64_t function, arguments[2];
    const char *text; /* if it is not NULL, a copy of it is the first argument */
};

/* Afterwards the thread is stopped as it was before; after a failure it may have been let go. */
MUST_CHECK bool borrowed_call(struct borrowed *thread, struct borrowed_call call, uint64_t *result,
                              struct error *err);
