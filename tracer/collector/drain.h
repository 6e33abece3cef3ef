/* Turns a ring's entries into a capture's records. Blocks get numbers in place of their addresses,
 * which is what lets the file compress. */
#pragma once

#include "tracer/collector/live.h"
#include "tracer/collector/writer.h"
#include "tracer/transport/channel.h"

struct drain {
    struct live_blocks live;
    struct trace_numbering numbering;
};

/* Takes the entries up to `head`. False if the program has overwritten them. */
bool drain_ring(struct drain *drain, struct channel_ring *ring, unsigned head,
                struct writer *writer);
