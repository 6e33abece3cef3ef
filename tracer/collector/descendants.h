/* The processes that the program starts, from their reports: which have no capture, and whether
 * that matters. */
#pragma once

#include "tracer/collector/gaps.h"
#include "tracer/transport/channel.h"

struct descendants {
    struct shared_control *control;
    int control_id;
    uint64_t start_ticks; /* the recorder's */
    unsigned reports_taken;
    int64_t swept_us;
    GHashTable *by_pid;
    struct gaps ended; /* of those that are no longer in the table */
};

void descendants_init(struct descendants *descendants, struct shared_control *control,
                      int control_id);

/* Reads the reports that have come. */
void descendants_update(struct descendants *descendants);

/* The process has a capture. */
void descendants_note_joined(struct descendants *descendants, pid_t pid);

/* The program has become another, so the work of its ended children went with its heap: a wrapper
 * script's subshells are no workers. */
void descendants_note_exec(struct descendants *descendants);

/* Of pid_t: those that are running, and have the library from a fork. */
GArray *descendants_list_forks(struct descendants *descendants);

/* Once the program has ended: adds those without a capture to the gaps, and releases the rest. It
 * gives any that are still running a moment to end too. If only the window has ended, they are
 * no daemons, and count by what they have done. */
void descendants_finish(struct descendants *descendants, struct gaps *gaps, bool program_goes_on);
