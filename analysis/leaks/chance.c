#include "analysis/leaks/chance.h"

#include "analysis/leaks/growth.h"
#include "base/sampling.h"

#include <math.h>

enum {
    /* By which growth must exceed the noise. With its square, it is the fewest picks that count. */
    DEVIATIONS = 3,
    LEAST_PICKS = DEVIATIONS * DEVIATIONS,
    /* Of its rises: a line whose falls come to more is replacing its blocks. */
    TURNOVER_SHARE = 5,
    TURNOVER_DEVIATIONS = 4,
    /* Of the run: a leak that is seen at all has a pick in a last part this long, 19 times in 20.
     */
    LAST_SHARE = 6,
};

/* Of the second quarter's gain: a cache that is filling gains less in the last. It is the square of
 * the slowdown in growth.c, whose test of each bucket a few picks cannot pass. */
#define TWO_SLOWDOWNS 0.52

/* Only blocks of the period or more, which were all recorded, are held at the curve's fullest. */
static bool is_exact(const struct curve *curve, size_t length) {
    const struct point *fullest = curve->points;
    for (const struct point *at = curve->points; at < curve->points + length; at++)
        fullest = at->low > fullest->low ? at : fullest;
    /* A smaller block stands for less than 1.6 periods. */
    return fullest->blocks > 0 && fullest->low / fullest->blocks >= 2 * curve->sample_bytes;
}

/* The growth that noise could give. Each pick that comes or goes adds a period's square to the
 * variance, and those that stay add nothing. Where picks do go, others may cancel between two
 * points, so all count; and since many lines have such turnover, it must be exceeded by more. */
static double noise_of_rise(const struct curve *curve, size_t first, size_t last) {
    const struct point *points = curve->points;
    double period = (double)curve->sample_bytes, up = 0, down = 0;
    for (size_t at = first; at < last; at++) {
        up += (double)MAX(points[at + 1].low - points[at].low, 0);
        down += (double)MAX(points[at].low - points[at + 1].low, 0);
    }
    double held = (double)points[first].low + (double)points[last].low;
    return down > up / TURNOVER_SHARE
               ? TURNOVER_DEVIATIONS * sqrt(held * period)
               : DEVIATIONS * sqrt(MAX(up + down, LEAST_PICKS * period) * period);
}

static bool rise_is_proven(struct judgement found, const struct curve *curve, size_t start,
                           size_t length) {
    const struct point *points = curve->points;
    size_t last = length - 1 - (length - start) / SHUTDOWN_SHARE;
    for (size_t at = last; at < length; at++)
        last = points[at].low >= points[last].low ? at : last;
    size_t span = last - start, middle = start + span / 2;
    if ((double)found.growth_bytes < noise_of_rise(curve, middle, last))
        return false;
    int64_t floor[CURVE_POINTS] = {0};
    for (size_t at = last + 1; at-- > start;)
        floor[at] = at == last ? points[at].low : MIN(points[at].low, floor[at + 1]);
    int64_t early = floor[middle] - floor[start + span / 4];
    int64_t late = floor[last] - floor[last - span / 4];
    return found.evidence != EVIDENCE_PLAIN || ((double)late >= TWO_SLOWDOWNS * (double)early &&
                                                floor[last] > floor[last - span / LAST_SHARE]);
}

struct judgement chance_review(struct judgement found, const struct curve *curve, size_t start,
                               size_t length) {
    if (!curve->sample_bytes || is_exact(curve, length))
        return found;
    int64_t most = 0;
    for (size_t at = 0; at < length; at++)
        most = MAX(most, curve->points[at].high);
    bool is_sure = found.verdict == VERDICT_GROWING ? rise_is_proven(found, curve, start, length)
                                                    : most >= LEAST_PICKS * curve->sample_bytes;
    return is_sure ? found : (struct judgement){VERDICT_UNJUDGED, .evidence = EVIDENCE_FEW_PICKS};
}

int64_t chance_unseen_growth(int64_t sample_bytes, int64_t held_bytes) {
    int64_t bytes =
        CLAMP(held_bytes, 0, INT64_MAX / 8); /* growth has the errors of both its ends */
    return MAX(sampling_most(sample_bytes, LEAST_PICKS * sample_bytes),
               sampling_most(sample_bytes, 2 * bytes) - 2 * bytes);
}
