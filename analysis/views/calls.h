/* The callers and callees of every function at once, counted as functions_neighbours() does. */
#pragma once

#include "analysis/views/functions.h"

struct call {
    uint32_t caller, callee; /* frames of the table of functions */
};

struct call_row {
    struct call call;
    struct amount entering; /* of the stacks in which it leads to the callee's outermost frame */
    struct amount leaving;  /* of those in which it is made by the caller's innermost frame */
};

typedef ARRAY(struct call_row) call_rows;

struct call_index {
    const struct function_index *functions; /* borrowed */
    TABLE(struct call) calls;               /* the first is none */
    uint32_t *last_calls;                   /* by stack: the call that it ends with */
    uint32_t *earlier_calls; /* by stack: the one that its function last made further out */
};

void call_index_build(struct call_index *index, const struct function_index *functions);
void call_index_free(struct call_index *index);

/* `own` is by stack. Replaces the content of *rows. A function's calls to itself are left out. */
void calls_tabulate(const struct call_index *index, const struct amount *own, call_rows *rows);
