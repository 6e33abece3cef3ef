/* Turns a ring's entries into a capture's records. Blocks get numbers in place of their addresses,
 * which is what lets the file compress. */
#pragma once

#include "tracer/collector/censuses.h"

struct drain {
    struct live_blocks live;
    struct trace_numbering numbering;
    struct censuses censuses;
    int64_t now_ns;   /* since the capture began */
    bool starts_late; /* so the program may have ways to free that are not recorded */
    int64_t unseen_frees;
};

/* Takes the entries up to `head`. False if the program has overwritten them. */
bool drain_ring(struct drain *drain, struct channel_ring *ring, unsigned head,
                struct writer *writer);
