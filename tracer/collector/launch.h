/* Runs the program with the library preloaded, and stands in for it: signals sent here go to it,
 * and this process ends as it did. Only one program is ever launched. */
#pragma once

#include "base/error.h"
#include "tracer/transport/channel.h"

enum { LAUNCH_FAILED = 2 }; /* as an exit status: the fault is not the program's */

struct launch {
    const char *path, *library;
    char *const *arguments;
    struct shared_control *control; /* gets the program's pid, and a wakeup when a child ends */
    int control_id;
};

/* Gives 0 once the program runs, or else the exit status that goes with the error. */
MUST_CHECK int launch_start(const struct launch *launch, struct error *err);

/* Collects the children that have ended. False once there are none left, adopted ones included. */
bool launch_reap(void);

/* 0 once the program has ended. */
pid_t launch_pid(void);

/* Whether the program has ended, and if so its wait status. */
bool launch_has_ended(int *status);

/* Whether a signal has asked this process to end since the program did. */
bool launch_is_interrupted(void);

/* Gives the program's exit status, or dies of the signal that it died of. */
int launch_mirror(int status);
