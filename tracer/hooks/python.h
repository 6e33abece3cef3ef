/* Wraps Python's own allocators, so that small objects are seen and their arenas are not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* While the state is PYTHON_STARTING, after any allocation. It takes effect at the first that the
 * interpreter makes once it has a thread, which is after it has chosen its allocators. */
void python_hooks_install(void);

/* For a recorder that attaches, and leaves. Neither needs the GIL. Wrappers that something else has
 * wrapped in its turn stay, and only pass calls on. */
void python_hooks_attach(void);
void python_hooks_remove(void);

/* Whether a new mapping of this size is an arena for objects that will be recorded. Only the first
 * needs telling: up to 3.11 it is made before any call has come through the wrappers. */
bool python_hooks_claim_arena(size_t size_bytes);
