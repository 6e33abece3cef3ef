/* Whether what a path holds is still rising, from the few values that censuses give. */
#pragma once

#include "model/census.h"

/* The censuses of one process that are compared, both ends included. */
struct census_span {
    const struct census *censuses;
    size_t first, last;
};

/* One path's bytes through a span. It begins zeroed, which is also right for a path that the
 * earlier censuses lack. */
struct rise {
    int64_t first_bytes, last_bytes, most_bytes;
    int64_t late_bytes; /* as the span's last part began */
    uint32_t rises;     /* from one census to the next */
};

/* The census with which the span's last part begins. */
size_t rise_late_census(struct census_span span);

void rise_add(struct rise *rise, struct census_span span, size_t late, size_t census,
              int64_t bytes);

static inline int64_t rise_growth(const struct rise *rise) {
    return rise->last_bytes - rise->first_bytes;
}

bool rise_goes_on(const struct rise *rise, struct census_span span, size_t late);
