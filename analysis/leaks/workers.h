/* Worker processes that a run's stacks show being started, and that no capture covers.
 * A program run with subprocess is no worker: it does not do this program's work. */
#pragma once

#include "model/profile.h"

enum worker_start {
    WORKERS_FORKED,
    WORKERS_SPAWNED, /* as a new interpreter, or from a fork server that is one */
};

/* The name of the source file that started such workers; NULL if there are none. */
const char *workers_untraced(const struct profile *profile, enum worker_start start);
