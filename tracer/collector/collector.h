/* The recorder's loop: admits processes, drains them, and ends their captures when they end. */
#pragma once

#include "tracer/collector/descendants.h"
#include "tracer/collector/descriptors.h"
#include "tracer/collector/tracee.h"

struct collector {
    struct shared_control *control;
    int control_id;
    const char *path; /* a child's capture has ".PID" added */
    bool replace;
    int64_t census_every_ns;       /* or 0 */
    int64_t delay_ns, duration_ns; /* of the window; 0 for from the start, and to the end */
    gap_describer *describe_gap;
    bool ignores_seccomp;
    uint64_t entry;      /* of the library in the program, if that is known */
    struct writer first; /* open before the program starts, and until it joins */
    ARRAY(struct tracee *) tracees;
    GHashTable *seen; /* by pid: how many processes have had it */
    struct descendants descendants;
    int64_t window_ns, snapshot_ns; /* when the window begins, and the next snapshot is due */
    struct error_pipe error_pipe;

    bool program_joined, missed_window;
    int64_t size_bytes; /* of the program's own capture */
    int64_t children;   /* their captures */
};

/* Returns when the launched program has ended, and with it all that are followed; or when the
 * window has. The captures are then closed. */
void collector_run(struct collector *collector);

/* After that, stands in for the launched program until it ends. Gives its wait status. */
int collector_await_program(struct collector *collector);

/* The steps of collector_run(), for a program that was not launched. */
void collector_begin(struct collector *collector);

/* Admits processes and drains them. It takes a collector. */
void collector_serve(void *untyped);

/* The same; then takes the snapshots that are due, and sleeps until there is more to do. */
void collector_step(struct collector *collector);

bool collector_is_past_window(const struct collector *collector);

/* Has the last censuses taken, after which nothing more is recorded. */
void collector_end_window(struct collector *collector);

/* Closes the captures, of a program that goes on or has ended unseen. */
void collector_finish(struct collector *collector);
