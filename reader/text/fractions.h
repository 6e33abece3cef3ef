/* Counts with fractions, for metrics that hold whole numbers. Each such metric is rounded so that
 * its total holds, and gets a second one in a unit small enough to keep every stack's share. */
#pragma once

#include "reader/capture.h"
#include "reader/text/folded_line.h"

/* Of one metric. */
struct fractions {
    ARRAY(double) by_site; /* the counts as they were written */
    double magnitude;
    double carried; /* what rounding has left over */
    bool any;
};

/* Notes the count, and gives it as a whole number. */
int64_t fractions_round(struct fractions *fractions, uint32_t site, struct folded_count count);

/* Adds the finer metrics for each of the capture's first `count`, if any had a fraction, and makes
 * the finest of the first the default. Releases all of them. */
void fractions_finish(struct fractions *fractions, size_t count, struct capture *capture,
                      struct stream *stream);
