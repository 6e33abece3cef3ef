#include "base/sampling.h"

#include <glib.h>
#include <math.h>

/* Standard deviations. A peak is the highest of many estimates, so the usual three are too few. */
#define DEVIATIONS 4.0

struct sample_weight sampling_weigh(int64_t period_bytes, int64_t size, uint64_t serial) {
    if (size >= period_bytes)
        return (struct sample_weight){size, 1};
    double blocks = -1 / expm1(-(double)(size + 1) / (double)period_bytes);
    /* Multiples of the golden ratio spread evenly, whatever the stride between a site's blocks. */
    double dither = (double)(serial * UINT64_C(0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
    return (struct sample_weight){llround(blocks * (double)size), (int64_t)(blocks + dither)};
}

/* The square root of a Poisson count has a deviation of 1/2, whatever its mean. */
static int64_t shifted(int64_t period_bytes, int64_t bytes, double deviations) {
    if (!period_bytes)
        return bytes;
    double picks = (double)MAX(bytes, 0) / (double)period_bytes + (deviations > 0);
    double root = MAX(sqrt(picks) + deviations / 2, 0);
    return (int64_t)MIN(root * root * (double)period_bytes, 0x1p61);
}

int64_t sampling_least(int64_t period_bytes, int64_t bytes) {
    return shifted(period_bytes, bytes, -DEVIATIONS);
}

int64_t sampling_most(int64_t period_bytes, int64_t bytes) {
    return shifted(period_bytes, bytes, DEVIATIONS);
}
