/* Sums a census's blocks by path, stack and type, as the capture's records. */
#pragma once

#include "tracer/census/segment.h"
#include "tracer/collector/writer.h"

/* The copy has finished with the segment, which may hold anything. Small paths and rows are merged
 * into visible remainders, so the total is that of the live blocks. */
void holders_write(struct census_segment *segment, size_t block_room, int64_t time_ns,
                   int64_t sample_bytes, struct writer *writer);
