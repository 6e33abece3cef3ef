/* The stacks behind each leak line, as reports show them. */
#pragma once

#include "analysis/leaks/leak_lines.h"

struct evidence_stack {
    uint32_t rank, stack; /* the leak line's, and one of the outline's */
    struct amount left;
};

struct stack_evidence {
    struct outline outline;
    ARRAY(struct evidence_stack) stacks; /* by rank, then from the one that left most down */
    size_t *first;                       /* by rank, with one more for the end */
};

/* Every leak line gets at least one stack. */
void evidence_gather(struct stack_evidence *evidence, struct analysis *analysis,
                     const struct leak_lines *leak_lines);
void evidence_free(struct stack_evidence *evidence);
