/* The files of one run: a capture, and those of its forked processes beside it (PATH.PID). */
#pragma once

#include "aggregate/open.h"

/* Adds the workers of each process to a profile that is not complete yet, and theirs in turn.
 * `notes` gets a sentence about files that have a worker's name and were left out. */
MUST_CHECK bool family_add_workers(struct profile *profile, const struct cache_options *cache,
                                   const struct loading_observer *observer, GPtrArray *notes,
                                   struct error *err);

/* Sets each process's `unread_children`, by looking in its folder. */
void family_count_unread(struct profile *profile);

/* Fails if a worker of the baseline's run is on the other side, where `--baseline old.bin*` puts
 * it. */
MUST_CHECK bool family_check_sides(const struct profile *profile, const struct profile *baseline,
                                   struct error *err);
