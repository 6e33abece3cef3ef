/* Tells the capture, and whoever is recording, what the recorder missed. */
#pragma once

#include "tracer/collector/writer.h"

/* Gives the reason and the remedy as one sentence, which the caller frees. */
typedef char *gap_describer(enum trace_gap kind, int64_t count);

struct gaps {
    gap_describer *describe;
    int64_t counts[TRACE_GAPS];
};

/* Warns of all but the commands that the program ran, which are ordinary. */
void gaps_warn(const struct gaps *gaps, const char *path);

/* Adds a record for each kind that has a count. */
void gaps_write(const struct gaps *gaps, struct writer *writer);
