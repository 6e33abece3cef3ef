/* Dumps come when someone takes them, and massif's snapshots crowd together towards the end. Point
 * by point, a steady leak may then seem to slow down. */
#pragma once

#include "analysis/leaks/growth.h"

/* As growth_judge(), for the curve as it would be with its points evenly spaced in time. */
struct judgement spacing_judge(const struct point *points, const int64_t *end_ns, size_t count);
