/* Puts interpreted frames in their places among the native ones.
 *
 * Each evaluation loop on the native stack runs one entry frame and the continued frames after it,
 * and is replaced by them. Loops and frames are paired from the outer end, so a loop that has not
 * yet announced its frame shifts nothing. */
#pragma once

#include "reader/symbols/symbolize.h"

/* Replaces the capture's stacks, and gives each site its merged one. A site whose native stack has
 * too few loops keeps its interpreted frames alone, and the capture gets a warning. */
void hybrid_merge(struct capture *capture, const struct symbolized *native);
