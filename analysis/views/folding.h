/* An outline as an interactive view walks it: chains of library frames, imports and recursions each
 * folded into one node. The page does the same in templates/flame/folding.js. */
#pragma once

#include "analysis/leaks/owners.h"
#include "analysis/select/outline.h"

struct folds {
    bool libraries, imports, recursion;
    bool keeps_innermost; /* never fold a stack's last frame into a library */
};

struct folding {
    stack_table stacks;
    id_array repeats;     /* by node: how many times its function recurs below its first call */
    uint32_t *site_nodes; /* by the profile's sites */
    size_t site_count;
    struct stack_link *links; /* by node */
};

/* `site_stacks` gives each site's stack in the outline. */
void folding_build(struct folding *folding, const struct outline *outline,
                   const uint32_t *site_stacks, const struct owners *owners, struct folds folds);
void folding_free(struct folding *folding);

/* Whether the frame is code, but not the user's. */
static inline bool folding_is_foreign(struct classifier *classifier, uint32_t frame) {
    enum origin origin = frame ? classify(classifier, frame).origin : ORIGIN_NONE;
    return origin != ORIGIN_MINE && origin != ORIGIN_NONE;
}
