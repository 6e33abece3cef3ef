/* What is held through a step of a reference path, from the report of `holders`. */
#pragma once

#include "analysis/analysis.h"

struct holdings;

struct holding_part {
    uint32_t key; /* a name for a type, a frame for a line */
    struct amount amount;
};

typedef ARRAY(struct holding_part) holding_parts;

struct holding {
    struct amount first, last; /* at the first census of the range, and at the last */
    bool is_compared, is_rising;
    holding_parts types, lines; /* the largest first */
};

/* The analysis must have the metric `held` selected. */
MUST_CHECK struct holdings *holdings_new(struct analysis *analysis);
void holdings_free(struct holdings *holdings);

MUST_CHECK struct holding holdings_at(const struct holdings *holdings, uint32_t step);
void holding_free(struct holding *holding);
