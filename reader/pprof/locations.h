/* A profile's mappings, functions and locations, as frames; and lists of locations as stacks. */
#pragma once

#include "reader/pprof/tables.h"

typedef TABLE(uint64_t) pprof_ids;

struct pprof_step {
    uint64_t location_id;
    uint32_t stack, depth;
    bool past_root; /* a frame that is not to be dropped has been seen */
    bool cut;       /* by a dropped frame: nothing further in counts */
};

struct pprof_locations {
    struct pprof_tables *tables;
    pprof_ids ids;
    id_array starts, frames;       /* location N has frames from starts[N], outermost first */
    ARRAY(bool) dropped;           /* beside `frames` */
    ARRAY(struct pprof_step) path; /* of the last stack, whose callers the next often shares */
};

/* Leaves a fault on the stream if the tables do not fit together. */
void pprof_locations_build(struct pprof_locations *locations, struct pprof_tables *tables);
void pprof_locations_free(struct pprof_locations *locations);

uint32_t pprof_locations_stack(struct pprof_locations *locations, const Pprof__Sample *sample);
