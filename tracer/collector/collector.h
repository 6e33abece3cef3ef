/* The recorder's loop: admits processes, drains them, and ends their captures when they end. */
#pragma once

#include "tracer/collector/descendants.h"
#include "tracer/collector/tracee.h"

struct collector {
    struct shared_control *control;
    int control_id;
    const char *path; /* a child's capture has ".PID" added */
    bool replace;
    int64_t census_every_ns; /* or 0 */
    gap_describer *describe_gap;
    struct writer first; /* open before the program starts, and until it joins */
    ARRAY(struct tracee *) tracees;
    GHashTable *seen; /* by pid: how many processes have had it */
    struct descendants descendants;

    bool program_joined;
    int64_t size_bytes; /* of the program's own capture */
    int64_t children;   /* their captures */
};

/* Returns when the launched program has ended, and with it all that are followed. Gives the
 * program's wait status. */
int collector_run(struct collector *collector);
