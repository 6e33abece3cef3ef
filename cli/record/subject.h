/* One recorded process, as the recorder sees it: its ring, its capture and its snapshots. */
#pragma once

#include "cli/record/gaps.h"
#include "tracer/channel.h"

struct subject {
    pid_t pid;
    struct writer writer;
    struct channel_ring *ring; /* NULL between programs, and once the recording has stopped */
    int ring_id;
    int statm_fd; /* stays this process's, even if its pid is used again */
    int64_t began_ns, flushed_ns, ended_ns;
    bool exited;             /* its last program did, as opposed to being killed or replaced */
    const char *stop_reason; /* why the recording stopped early, or NULL */
    struct gaps gaps;
};

int64_t subject_clock_ns(void);

/* Takes the writer over, and writes the header. */
MUST_CHECK struct subject *subject_new(pid_t pid, struct writer *writer,
                                       const struct channel_lobby *lobby);

/* Takes the ring over: the process has begun, or has become another program through exec. */
void subject_begin_program(struct subject *subject, struct channel_ring *ring, int ring_id);

/* Moves what is in the ring towards the file. */
void subject_drain(struct subject *subject);

/* Adds a snapshot, if the process is still there; false if it is not. */
bool subject_snapshot(struct subject *subject);

/* The process has ended: takes the last of its records. Gaps may still be added. */
void subject_end(struct subject *subject);

/* After that, ends and closes the capture, and warns if it lacks something. Gives its size. */
int64_t subject_finish(struct subject *subject, enum trace_ending how, int value);
