/* Records a process that is already running, and leaves it as it was. */
#pragma once

#include "tracer/collector/collector.h"

/* Whether it can be attached to, as far as that shows without touching it. It must come before the
 * shared memory is made, since it may have to move to where the process has its own. */
MUST_CHECK bool attach_prepare(pid_t pid, const char *library, bool ignores_seccomp,
                               struct error *err);

/* After the collector's delay, loads the library into the process and begins to record. */
MUST_CHECK bool attach_begin(struct collector *collector, pid_t pid, const char *library,
                             struct error *err);

/* Until the duration has passed, a signal asks for the end, or the program has ended. */
void attach_run(struct collector *collector);
