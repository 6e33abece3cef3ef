/* CPU samples: a timer on each thread's own CPU time, whose signal takes that thread's stack. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct sampler {
    bool running;
    int timer;          /* the kernel's id */
    int64_t counted_ns; /* the thread's CPU time that samples, or the handler, account for */
};

void sampler_install(void);

/* For the calling thread. */
void sampler_start(struct sampler *sampler);
void sampler_stop(struct sampler *sampler);
