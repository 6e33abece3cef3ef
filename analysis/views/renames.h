/* Follows the user's functions that only one of two runs has. With a caller in common, two are the
 * same if they have one name (it moved to another file), or one file and like blocks (it was
 * renamed). Part of matching_init(). */
#pragma once

#include "analysis/views/matching.h"

/* Adds to `by_function`, which must hold the functions that match by name, and to `renames`. */
void renames_follow(struct matching *matching);
