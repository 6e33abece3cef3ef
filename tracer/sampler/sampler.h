/* CPU samples: a timer on each thread's own CPU time, whose signal takes that thread's stack. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct sampler {
    bool running;
    int timer;          /* the kernel's id */
    int64_t counted_ns; /* the thread's CPU time that samples, or the handler, account for */
    char *stacks;       /* for signals, and for taking a sample; kept for the next thread */
    ucontext_t *interrupted, in_handler, on_own_stack;
};

void sampler_install(void);

/* For the calling thread. */
void sampler_start(struct sampler *sampler);
void sampler_stop(struct sampler *sampler);

/* Whether the thread has used CPU time that no signal came for. */
bool sampler_is_behind(const struct sampler *sampler);
