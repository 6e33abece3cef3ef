/* Snapshots cut a process's run into epochs. */
#pragma once

#include "base/array.h"

/* The time up to a snapshot, since the one before. The last epoch ends with the run. */
struct epoch {
    int64_t end_ns;
    int64_t heap_bytes; /* at its end */
    int64_t peak_bytes; /* the most in it, counting what it began with */
    int64_t rss_bytes;  /* the highest sample in it; 0 if there is none */
};

typedef ARRAY(struct epoch) epoch_array;
