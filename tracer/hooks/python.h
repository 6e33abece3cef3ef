/* Wraps Python's own allocators, so that small objects are seen and their arenas are not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* While the state is PYTHON_STARTING, after any allocation. It takes effect at the first that the
 * interpreter makes once it has a thread, which is after it has chosen its allocators. */
void python_hooks_install(void);

/* Whether a new mapping of this size is an arena for objects that will be recorded. Only the first
 * needs telling: up to 3.11 it is made before any call has come through the wrappers. */
bool python_hooks_claim_arena(size_t size_bytes);
