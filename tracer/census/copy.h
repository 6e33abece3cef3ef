/* What the copy of the program does. It runs none of the program's code but traversals. */
#pragma once

#include "tracer/census/segment.h"

#include <ucontext.h>

struct copy_order {
    struct census_segment *segment;
    size_t block_room;
    bool is_recorders_child, walks_python, has_all_blocks, has_other_allocator;
    bool misses_frees; /* so a recorded block may be free */
    ucontext_t registers;
};

/* For clone(), with all signals blocked and a copy_order. It does not return. */
int copy_run(void *untyped);
