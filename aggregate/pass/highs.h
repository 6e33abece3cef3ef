/* Joins the highs of several pieces of time into those of one epoch. A site's high may have been
 * at the end or at the peak of any piece, and those moments are lost in the joining. */
#pragma once

#include "aggregate/pass/sums.h"

/* Adds to `highs` each site's greatest rise from the start of piece `first` until the end of piece
 * `last`. */
void highs_join(const struct packed_table *table, int64_t first, int64_t last, struct sums *highs);
