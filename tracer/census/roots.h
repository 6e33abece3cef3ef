/* The roots of native code: variables, thread-local storage, stacks, and the program's own
 * mappings. For the copy only. */
#pragma once

#include "tracer/census/maps.h"

#include <ucontext.h>

struct root_context {
    struct mappings mappings;
    const ucontext_t *registers; /* of the thread that made the copy, as it entered the census */
    bool has_all_blocks;         /* no memory from malloc() is missing from the list */
    /* Its free memory, full of stale pointers, cannot be told from the program's mappings. */
    bool has_other_allocator;
    bool misses_frees; /* so a block with no root may be free */
};

/* Gives a path to every block that has none yet. True if those that no root reaches are lost. */
bool roots_scan(const struct root_context *context);
