/* Heap profiles that one process wrote at several times. Each says what is in use at that moment,
 * so a later one replaces an earlier one, where profiles of other processes add up. */
#pragma once

#include "model/profile.h"

/* Sets each process's `next_dump`. */
void series_link(struct profile *profile);
