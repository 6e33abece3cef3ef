/* Reads a thread's Python frames for a sample of time.
 *
 * Unlike an allocation, a signal comes at any instruction: a frame may be linked before it is
 * filled, or freed before it is unlinked. So no pointer is trusted. Everything here needs the
 * ring's lock, and a peek_begin() before it. */
#pragma once

#include "tracer/python/frames.h"

/* The interpreter's state of that thread; NULL unless it is running Python code. */
const void *python_sampled_thread(pthread_t handle);

/* As python_frames_hosted(), for such a state. False if the frames were in the midst of a change;
 * `found` then has those that made sense. */
bool python_sampled_frames(struct python_frames *frames, const void *thread_state,
                           struct hosted_frames *found);
