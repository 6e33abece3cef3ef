/* This process's end of the channel, and the lock that puts its threads' records in one order.
 * All but ring_find_control() may be called from a signal handler, and any may change errno. */
#pragma once

#include "tracer/system.h"
#include "tracer/transport/channel.h"

/* The recorder's settings, or NULL if there is no recorder. */
struct shared_control *ring_find_control(void);

/* The same for a recorder that attaches, by the id of its segment. */
struct shared_control *ring_use_control(int id);

/* Whether the settings are those of that segment. */
bool ring_has_control(int id);

/* Whether a recorder is alive and reading this process's ring. */
bool ring_is_read(void);

/* Ends any recording and takes the lock, for a recorder that comes or goes. False if a thread has
 * stayed with the lock. ring_open() may follow, and then ring_unlock(). */
bool ring_seize(void);

/* After that: gives the shared memory back. */
void ring_let_go(void);

/* The same, later on; for the calls of a process that is not recorded too. */
struct shared_control *ring_control(void);

/* True once in the child of any kind of fork. */
bool ring_notice_fork(void);

/* Begins this process's capture: at its start, or after a fork. It waits for the recorder for as
 * long as that is alive, as a write to a full ring does. */
bool ring_open(void);

/* The page that this points to is wiped in the child of any kind of fork. */
extern struct channel_ring *_Atomic *ring_current;

/* NULL unless this process is being recorded. */
static ALWAYS_INLINE struct channel_ring *ring_get(void) {
    return atomic_load_explicit(ring_current, memory_order_relaxed);
}

/* Whether the process has a recorder that wants nothing yet, or nothing more. */
static ALWAYS_INLINE bool ring_is_outside_window(void) {
    const struct channel_ring *ring = ring_get();
    return ring && atomic_load_explicit(&ring->is_outside_window, memory_order_relaxed);
}

void ring_abandon(enum channel_state reason);

/* Adds to the count of what was missed. It needs no lock. */
void ring_count_gap(enum trace_gap kind, int count);

/* Whether any block has been written. */
bool ring_has_blocks(void);

/* Lets the processes of that user join, too. */
void ring_admit_user(uid_t user);

/* Guards the ring, and all that has been or is to be defined in it. False if the recording has
 * ended. */
bool ring_lock(void);
void ring_unlock(void);

/* Runs `work` with the lock, keeping errno; or not at all, if the library itself is the caller. */
void ring_with_lock(void (*work)(const void *), const void *argument);

/* The program may be about to forbid all but the commonest system calls. */
void ring_expect_sandbox(void);
bool ring_is_sandboxed(void);

/* These need the lock. They wait while the ring is full, and do nothing once it is closed. */
void ring_write(const struct trace_record *record);
void ring_write_thread(pid_t thread_id);
void ring_write_allocate(const void *block, size_t size, uint32_t node, enum trace_function from);
void ring_write_free(const void *block);
void ring_write_census(int segment_id, size_t block_room);
