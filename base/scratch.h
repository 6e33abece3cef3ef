/* Files that get their name only once they are whole.
 *
 * A scratch file has no name, so it goes with the process however that ends. Where the file system
 * cannot do that (NFS, FUSE), and for an instant when it replaces a file, it has a hidden name and
 * is locked. That is removed at exit and on the usual signals; one left by SIGKILL is unlocked, so
 * the next run that writes any file into its folder removes it. */
#pragma once

#include "base/error.h"

struct scratch {
    char *target;
    char *hidden_path; /* NULL while it has no name, and once it is published */
    int fd;
};

MUST_CHECK bool scratch_open(struct scratch *scratch, const char *target, struct error *err);

/* Gives the file its target's name. Without `replace`, an existing target is an error. */
MUST_CHECK bool scratch_publish(struct scratch *scratch, bool replace, struct error *err);

/* Removes the file unless it was published. Does nothing to a zeroed struct. */
void scratch_close(struct scratch *scratch);

/* Removes every open scratch file that has a name. Safe in a signal handler. */
void scratch_remove_all(void);
