/* Whether the captures of a profile are still being written. */
#pragma once

#include "model/profile.h"

/* Sets each process's `is_live`. */
void live_mark(struct profile *profile);

/* Whether reading them again would give more, or find that a live one has been abandoned. */
bool live_is_outdated(const struct profile *profile);
