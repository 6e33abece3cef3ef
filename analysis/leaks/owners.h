/* Which line answers for a site: the innermost one of the user's own code, where there is one.
 * That is where a fix goes, while the innermost frame is often deep in a library. Frames that the
 * user hides and allocation wrappers (wrappers.h) leave it to their callers. */
#pragma once

#include "analysis/select/classifier.h"

#define OWNER_IMPORTS "(imports)"

struct owners {
    uint32_t *by_stack;       /* the prefix of each stack that ends with its owner's frame */
    uint32_t imports, nobody; /* placeholder frames */
    struct classifier *classifier;
};

void owners_init(struct owners *owners, struct classifier *classifier);
void owners_free(struct owners *owners);

/* The owner's frame; `imports` if an import is met before the user's code, going outwards. */
uint32_t owners_frame(const struct owners *owners, uint32_t stack);
