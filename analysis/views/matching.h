/* Finds a baseline's functions in another run. A fix moves lines, and the two runs may come from
 * other checkouts or virtual environments, so functions match by name and by the end of their
 * file's path: as few components as tell the files of each run apart. */
#pragma once

#include "analysis/select/outline.h"

struct matching {
    struct classifier *before, *after;
    GHashTable *components; /* by file name: how many are needed */
    GHashTable *frames;     /* by key: the function's frame in `after` */
    id_array by_frame;      /* for the baseline's frames: that frame, once it is known */
};

void matching_init(struct matching *matching, struct classifier *before, struct classifier *after);
void matching_free(struct matching *matching);

/* What a frame is compared as: its function. Code that is known only by an address is pooled for
 * each binary, as `[libz.so.1]`, because each run loads a binary somewhere else. */
uint32_t matching_function(struct classifier *classifier, uint32_t frame);

/* The matching_function() in `after` for a frame of the baseline. One that has gone is
 * added to `after`'s catalog. */
uint32_t matching_frame(struct matching *matching, uint32_t frame);
