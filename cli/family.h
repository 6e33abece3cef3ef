/* The files of one run: a capture, and those of its forked processes beside it (PATH.PID). */
#pragma once

#include "model/profile.h"

/* Sets each process's `unread_children`, by looking in its folder. */
void family_count_unread(struct profile *profile);

/* Fails if a worker of the baseline's run is on the other side, where `--baseline old.bin*` puts
 * it. */
MUST_CHECK bool family_check_sides(const struct profile *profile, const struct profile *baseline,
                                   struct error *err);
