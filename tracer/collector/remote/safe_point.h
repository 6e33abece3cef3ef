/* Finds a thread that can call dlopen() and malloc() where it stands: one that is not inside an
 * allocator, the loader or a signal handler, and is in the C library only to wait. */
#pragma once

#include "tracer/collector/remote/borrowed.h"

/* Stops threads one at a time, each for a moment, and holds the first such. */
MUST_CHECK bool safe_point_find(struct borrowed *thread, int64_t patience_ns, struct error *err);
