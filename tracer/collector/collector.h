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
