/* Names the shape of a curve: growing, or one of the harmless ones. */
#pragma once

#include "analysis/leaks/growth.h"

/* The points from `start` on are judged; those before it are the program's start-up. */
struct judgement verdict_judge(const struct point *points, const int64_t *end_ns, size_t length,
                               size_t start);

/* Where start-up ends: when the imports' curve (NULL if there is none) is nearly complete. */
size_t verdict_start(const struct point *imports, size_t length);

/* The same for a curve that is taken not to grow. `judgement` is what growth_judge() gave, or
 * zeros. */
struct judgement verdict_of_harmless(const struct point *points, const int64_t *end_ns,
                                     size_t length, size_t start, struct judgement judgement);
