/* Whether the system lets this process work inside another, and if not, what is missing. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* What can be told without touching the process. */
MUST_CHECK bool access_check(pid_t pid, bool ignores_seccomp, struct error *err);

/* Words the refusal of a ptrace() or of a file in /proc, which errno has. Gives false. */
bool access_explain(pid_t pid, struct error *err);

/* False unless the process has the same file under this path. */
MUST_CHECK bool access_check_library(pid_t pid, const char *library, struct error *err);

/* Whether the process is in the same namespace of that kind, such as "mnt". */
bool access_shares_namespace(pid_t pid, const char *kind);

/* Moves to where the process's System V shared memory is. */
MUST_CHECK bool access_join_ipc(pid_t pid, struct error *err);

/* Lets the process's user attach a segment of this one's. */
void access_share_segment(pid_t pid, int segment_id);
