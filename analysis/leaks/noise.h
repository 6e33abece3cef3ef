/* Whether a rise is more than chance, in a heap that is known only from dumps or snapshots. Those
 * are few, catch whatever is in flight, and may be estimates from a sample. */
#pragma once

#include "analysis/leaks/curves.h"

/* Fewer cannot show a trend: five rise throughout by chance once in 120 times. */
enum { NOISE_LEAST_EPOCHS = 6 };

bool noise_is_exceeded(const struct process *process, const struct point *points, size_t count);
