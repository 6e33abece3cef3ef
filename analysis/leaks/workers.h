/* Worker processes that a run is known to have started, and that no capture covers.
 * A program run with subprocess is no worker, unless all that the recorded one did was launch it.
 */
#pragma once

#include "model/profile.h"

enum worker_start {
    WORKERS_FORKED,
    WORKERS_SPAWNED, /* as a new interpreter, or from a fork server that is one */
};

/* The name of the source file that started such workers; NULL if there are none. */
const char *workers_untraced(const struct profile *profile, enum worker_start start);

/* How many of the processes that the recorder followed have no capture in the profile, at least. */
int64_t workers_missing(const struct profile *profile);

/* Whether the process only launched the real program, which was not recorded. */
bool workers_did_all_the_work(const struct process *process);
