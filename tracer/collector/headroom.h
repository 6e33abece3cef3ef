/* How much more memory a process can use before it, or another, is killed for it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The least that the machine and the process's control groups have left, in bytes. */
int64_t headroom_of(pid_t pid);

/* The same for one group and those above it. `root` is where groups are mounted, and `membership`
 * is the text of /proc/PID/cgroup. INT64_MAX if none has a limit. */
int64_t headroom_in_groups(const char *root, const char *membership);
