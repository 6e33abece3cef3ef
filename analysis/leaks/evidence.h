/* The stacks behind each suspect, as reports show them. */
#pragma once

#include "analysis/leaks/suspects.h"

struct evidence_stack {
    uint32_t rank, stack; /* the suspect's, and one of the outline's */
    struct amount left;
};

struct stack_evidence {
    struct outline outline;
    ARRAY(struct evidence_stack) stacks; /* by rank, then from the one that left most down */
    size_t *first;                       /* by rank, with one more for the end */
};

/* Every suspect gets at least one stack. */
void evidence_gather(struct stack_evidence *evidence, struct analysis *analysis,
                     const struct suspects *suspects);
void evidence_free(struct stack_evidence *evidence);
