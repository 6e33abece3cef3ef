/* Writes blocks so that an address is always freed before it is used again. */
#pragma once

#include "tracer/thread.h"

/* These two need the ring's lock. */
void blocks_write(const void *block, size_t size, uint32_t node, enum trace_function from);
void blocks_write_free(const void *block);

/* A block that is not picked has this address, so one that was picked there has been freed. Needs
 * the lock too. */
void blocks_note_reuse(const void *block);

/* Before realloc(). Gives the calling thread, or NULL if the recording has ended. */
struct thread *blocks_begin_resizing(const void *block);

/* After it, with the ring's lock. False if the thread was not inside realloc(). */
bool blocks_end_resizing(struct thread *thread, bool freed);

/* Whether any thread is between those two. Needs the ring's lock. */
bool blocks_are_resizing(void);

/* In the child of a fork, in which no other thread is inside realloc(). */
void blocks_restart(void);
