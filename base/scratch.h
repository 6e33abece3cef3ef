/* Files that get their name only once they are whole.
 *
 * A scratch file sits beside its target under a hidden name, and is locked while it is written.
 * It is removed at exit and on the usual signals; one left by SIGKILL is unlocked, so the next
 * scratch file for that target removes it. */
#pragma once

#include "base/error.h"

struct scratch {
    char *path, *target;
    int fd;
};

MUST_CHECK bool scratch_open(struct scratch *scratch, const char *target, struct error *err);

/* Gives the file its target's name. Without `replace`, an existing target is an error. */
MUST_CHECK bool scratch_publish(struct scratch *scratch, bool replace, struct error *err);

/* Removes the file unless it was published. Does nothing to a zeroed struct. */
void scratch_close(struct scratch *scratch);

/* Removes every open scratch file. Safe in a signal handler. */
void scratch_remove_all(void);
