/* The path under which some parts grow, cut at the container that grows. */
#pragma once

#include "analysis/findings/censuses.h"

struct hold {
    uint32_t container; /* a path; STACK_EMPTY if the censuses do not show one */
    uint32_t items; /* the step from it that gains objects; itself for a chain; or STACK_EMPTY */
    uint32_t root, flags;
    uint32_t lead;  /* the part with objects that gained most */
    size_t census;  /* in which the parts held their memory */
    bool is_whole;  /* nearly all of their growth is there */
    bool is_python; /* a step is an attribute or an item, and not only a pointer */
    bool is_reused; /* its root is Python's free lists, whose objects are dead */
    bool is_named;  /* its root is a module, a function or a variable */
};

/* `parts` are indexes among the censuses' parts. */
struct hold hold_find(const struct censuses *censuses, const id_array *parts);

static inline bool hold_is_rootless(const struct hold *hold) {
    return hold->flags & (PATH_LOST | PATH_CYCLES);
}
