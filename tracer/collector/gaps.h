/* Words what the recorder missed, for the capture and for whoever is recording. */
#pragma once

#include "tracer/collector/writer.h"

struct gaps {
    int64_t counts[TRACE_GAPS];
};

/* Warns of all but the commands that the program ran, which are ordinary. */
void gaps_warn(const struct gaps *gaps, const char *path);

/* Adds a record for each kind that has a count. */
void gaps_write(const struct gaps *gaps, struct writer *writer);
