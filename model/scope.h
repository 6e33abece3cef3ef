/* A scope is a thread, or one value of a label: a set of sites that has a peak of its own.
 *
 * A site is in one scope at each level. Level 0 is its thread, level 1 its last label, level 2 the
 * label before that, and so on. */
#pragma once

#include "model/site.h"

/* Each level costs the pass time and memory for every site. Past this, it keeps no scope's peak. */
enum { SCOPE_MOST_LEVELS = 17 };

#define SCOPE_LABEL UINT32_MAX

struct scope {
    uint32_t thread;     /* or SCOPE_LABEL */
    uint32_t key, value; /* names; 0 for a thread */
};

static inline bool scope_equal(struct scope a, struct scope b) {
    return a.thread == b.thread && a.key == b.key && a.value == b.value;
}

/* Lists a context's scopes by level, a repeated label only once, and gives their number. That is
 * 0 if there are too many. */
size_t scope_list(const struct context *context, const struct label *labels,
                  struct scope scopes[SCOPE_MOST_LEVELS]);
