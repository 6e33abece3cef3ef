/* What a metric gives a site: a value in the metric's unit, and a count of blocks or samples. */
#pragma once

#include "base/compiler.h"

struct amount {
    int64_t value, count;
};

static inline void amount_add(struct amount *sum, struct amount more) {
    sum->value += more.value;
    sum->count += more.count;
}

static inline struct amount amount_minus(struct amount from, struct amount taken) {
    return (struct amount){from.value - taken.value, from.count - taken.count};
}

static inline bool amount_is_zero(struct amount amount) {
    return (amount.value | amount.count) == 0;
}

static inline int64_t magnitude(int64_t value) {
    return value < 0 ? -value : value;
}
