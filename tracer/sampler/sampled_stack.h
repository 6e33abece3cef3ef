/* The stack of one sample of time. Everything here needs the ring's lock. */
#pragma once

#include "tracer/thread.h"

struct sampled_stack {
    struct hosted_frames python;
    bool is_whole;     /* Python's frames were not in the midst of a change */
    bool needs_native; /* the caller is to unwind the native frames */
};

/* Reads the Python frames of the thread with that handle, into the state `into`. */
struct sampled_stack sampled_stack_begin(struct thread *into, pthread_t handle);

uint32_t sampled_stack_node(struct thread *into, const struct sampled_stack *sampled);
