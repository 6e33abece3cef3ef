/* The calls in the user's own code that lead to a site, and how far apart two such routes end. */
#pragma once

#include "analysis/leaks/owners.h"

struct route {
    id_array frames; /* outermost first; the last is the leak line's. Empty if that means nothing */
};

enum {
    SAME_LINE = 0,
    SAME_FUNCTION = 1,
    ONE_CALL = 2, /* one's function calls the other's; each further call adds 1 */
    SIBLINGS = 3, /* one function calls both */
};

MUST_CHECK struct route route_to(const struct owners *owners, uint32_t site);
void route_free(struct route *route);

size_t routes_distance(const struct catalog *catalog, const struct route *a, const struct route *b);
