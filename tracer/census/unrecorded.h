/* Finds the blocks that the recorder does not know: those that were not picked, or are from before
 * it began. Paths to the recorded ones lead through them. For the copy only. */
#pragma once

#include "tracer/census/maps.h"
#include "tracer/census/segment.h"

struct block_list {
    struct census_block *blocks; /* by address */
    size_t count;
    bool is_whole;  /* each block from malloc() is there, with its true bounds */
    bool has_freed; /* a recorded block is in a free chunk */
};

/* The segment's blocks, and the others among them. `has_pools` adds Python's small objects. */
struct block_list unrecorded_find(struct census_segment *segment, const struct mappings *mappings,
                                  bool has_pools);

/* Gives the segment's blocks the paths and types that they have in the list. */
void unrecorded_report(struct block_list list, struct census_segment *segment);
