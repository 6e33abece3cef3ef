/* Follows the user's functions that only one of two runs has. With a caller in common, two are the
 * same if they have one name (it moved to another file), or one file and like blocks (it was
 * renamed). */
#pragma once

#include "analysis/views/matching.h"

/* Straight after matching_init(): adds to `by_function` and to `renames`. */
void renames_follow(struct matching *matching);
