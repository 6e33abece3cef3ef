/* Finds the shared libraries that are allocators, and leads the program's calls of their own
 * functions to the recorder.
 *
 * The recorder cannot export those names as it does malloc: programs look for them with weak
 * symbols or dlsym(), to learn which allocator they have. So the names are bound anew, and only
 * where an allocator defines them. */
#pragma once

#include "tracer/system.h"

#include <stdint.h>

struct allocator_hook {
    const char *name;
    void *replacement;
    void *real; /* NULL unless an allocator defines it */
};

/* Once, before redirect_symbols(). False if the system forbade changing a binary's tables. */
bool allocators_bind(struct allocator_hook *hooks, size_t count);

/* Its first half, for a caller that binds the hooks by itself. */
bool allocators_find(struct allocator_hook *hooks, size_t count);

/* Whether the address is in a library that is nothing but an allocator, whose calls stay as they
 * are. */
bool allocators_is_only_one(uintptr_t address);

/* What an allocator exports under that name, or NULL. */
void *allocators_symbol(const char *name);

/* Whether the address is in such a library. */
bool allocators_have(uintptr_t address);

/* Whether there is any. */
bool allocators_are_present(void);

/* Whether one has been loaded since. No library may be unloaded meanwhile. */
bool allocators_came_late(void);
