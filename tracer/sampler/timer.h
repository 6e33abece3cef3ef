/* A timer on each thread's own CPU time, and the stacks that its signal is handled on. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>
#include <ucontext.h>

/* A coroutine's stack may have no room for a signal, so each thread gets an alternate stack, which
 * the program's SA_ONSTACK handlers share. A program's own alternate stack may have room for no
 * more than the signal, so the sample is taken on yet another. From the lowest address up: */
enum {
    GUARD_BYTES = 1 << 16,
    SIGNAL_STACK_BYTES = 1 << 20,
    SAMPLE_STACK_BYTES = 1 << 16,
    STACKS_BYTES = GUARD_BYTES + SIGNAL_STACK_BYTES + SAMPLE_STACK_BYTES,
};

struct sampler {
    bool running;
    int timer;          /* the kernel's id */
    int64_t counted_ns; /* the thread's CPU time that samples, or the handler, account for */
    char *stacks;       /* for signals, and for taking a sample; kept for the next thread */
    bool has_sampled;
    bool was_torn; /* the last signal found Python's frames in the midst of a change */
    ucontext_t *_Atomic interrupted; /* NULL outside the handler */
    ucontext_t in_handler, on_own_stack;

    /* For wall time. */
    atomic_bool is_watched;
    clockid_t clock; /* of its CPU time */
    uintptr_t stack_end;
    _Atomic int64_t owed_wall_ns; /* for which it was seen running, and has had no sample */
    struct wait {
        pid_t thread_id;
        int64_t used_ns; /* its CPU time then */
        uint32_t node;
    } wait; /* the last that it was seen in */
};

/* 0 for the clock of a thread that has ended. */
int64_t clock_ns(clockid_t clock);

/* Of the calling thread. */
int64_t cpu_time_ns(void);

/* For the calling thread. */
void sampler_start(struct sampler *sampler);
void sampler_stop(struct sampler *sampler);

/* The same for a timer that was made for it, and has run for so many periods. */
bool sampler_take_over(struct sampler *sampler, int timer, int64_t periods);

/* At a thread's first signal: it takes over some of the time that ended threads had left. */
void sampler_inherit(struct sampler *sampler);

/* Unless the program has set an alternate stack of its own. */
void sampler_use_signal_stack(const struct sampler *sampler);

/* Whether the thread has used CPU time that no signal came for. */
bool sampler_is_behind(const struct sampler *sampler);
