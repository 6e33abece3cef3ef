/* Joins the highs of several epochs into those of one. A site's high may have been
 * at the end or at the peak of any epoch, and those moments are lost in the joining. */
#pragma once

#include "aggregate/pass/sums.h"

/* Adds to `highs` each site's greatest rise from the start of epoch `first` until the end of epoch
 * `last`. */
void highs_join(const struct packed_table *table, int64_t first, int64_t last, struct sums *highs);
