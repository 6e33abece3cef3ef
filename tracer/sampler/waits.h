/* Samples the threads that wait, from another thread. */
#pragma once

#include "tracer/thread.h"

struct waits {
    const atomic_int *holds; /* while not 0, no unwind table may be read */
    int tasks;               /* a descriptor of /proc/self/task */
    struct thread *scratch;  /* where their stacks are put together */
};

/* Gives the calling thread a table of descriptors of its own, so that the program gains none. */
bool waits_open(struct waits *waits);
void waits_close(struct waits *waits);

/* The calling thread is among those that are sampled from now on. */
void waits_note_self(struct sampler *sampler);

/* Gives each thread so much time. False if the system does not say where they wait. */
bool waits_sample(struct waits *waits, int64_t time_ns);
