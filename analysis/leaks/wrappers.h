/* Finds the lines that only allocate for their callers, such as the one in xmalloc(), by how they
 * were used and never by name. docs/findings.md has the rule in words. */
#pragma once

#include "model/profile.h"

/* The profile's stacks, reduced to the frames that could answer for them. Both are by stack. */
struct owner_chains {
    const uint32_t *innermost; /* the prefix that ends with the innermost such frame */
    const uint32_t *caller;    /* of such a prefix: the next one outwards, or STACK_EMPTY */
};

/* Whether each frame is a wrapper's. It goes by the whole run and all sites, so that no range or
 * filter moves a site to another line. */
MUST_CHECK bool *wrappers_find(const struct profile *profile, struct owner_chains chains);
