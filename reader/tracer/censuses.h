/* The censuses of a `tracekit record` capture. One joins the capture only once it is whole. */
#pragma once

#include "reader/tracer/nodes.h"

struct tracer_step {
    uint32_t parent, name, flags, depth;
    uint32_t stack; /* once the census is whole */
};

struct tracer_censuses {
    struct tracer_nodes *nodes;
    uint32_t program;
    uint64_t sum; /* of every size and count so far */
    struct census open;
    uint64_t awaited_rows;
    ARRAY(struct tracer_step) steps; /* step 0 is the empty path */
    ARRAY(struct capture_held) rows; /* whose paths are steps so far */
};

void tracer_censuses_free(struct tracer_censuses *censuses);

/* Takes a CENSUS, REFERENCE or HELD record. These two fail with a fault on the stream. */
MUST_CHECK bool tracer_censuses_take(struct tracer_censuses *censuses,
                                     const struct trace_record *record);
MUST_CHECK bool tracer_censuses_exec(struct tracer_censuses *censuses);
