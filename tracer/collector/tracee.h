/* One recorded process, as the recorder sees it: its ring, its capture and its snapshots. */
#pragma once

#include "tracer/collector/drain.h"
#include "tracer/collector/gaps.h"

struct tracee {
    pid_t pid;
    struct writer writer;
    struct channel_ring *ring; /* NULL between programs, and once the recording has stopped */
    int ring_id;
    struct drain drain;
    bool awaits_window, outlasts_window;
    bool traces_heap, takes_censuses;
    int statm_fd; /* stays this process's, even if its pid is used again */
    int64_t began_ns, flushed_ns, ended_ns;
    bool exited;             /* its last program did, as opposed to being killed or replaced */
    const char *stop_reason; /* why the recording stopped early, or NULL */
    struct gaps gaps;
};

int64_t tracee_clock_ns(void);

/* Takes the writer over, and writes the header. Nothing is recorded before `window_ns`. */
MUST_CHECK struct tracee *tracee_new(pid_t pid, struct writer *writer,
                                     const struct shared_control *control, int64_t window_ns);

/* Takes the ring over: the process has begun, or has become another program through exec. */
void tracee_begin_program(struct tracee *tracee, struct channel_ring *ring, int ring_id);

/* Moves what is in the ring towards the file. */
void tracee_drain(struct tracee *tracee);

/* Writes the censuses that have finished. True if any has not. */
bool tracee_collect_censuses(struct tracee *tracee);

/* Adds a snapshot, if the process is still there. False once it and its censuses have ended. */
bool tracee_snapshot(struct tracee *tracee);

/* Asks for the window's last census. True once that has begun, or if there is to be none. */
bool tracee_end_window(struct tracee *tracee);

/* After that, whether or not the census has begun. */
void tracee_close_window(struct tracee *tracee);

/* The process, or its window, has ended: takes the last of its records. Gaps may still be added. */
void tracee_end(struct tracee *tracee);

/* After that, in place of the next: drops a process that has ended before the window began. */
void tracee_discard(struct tracee *tracee);

/* After that, ends and closes the capture, and warns if it lacks something. Gives its size. */
int64_t tracee_finish(struct tracee *tracee, enum trace_ending how, int value);
