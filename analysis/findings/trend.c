#include "analysis/findings/trend.h"

#include "analysis/leaks/growth.h"

#include <math.h>

enum {
    /* Fewer are a container's own blocks, or too coarse a measure of progress. */
    LEAST_BLOCKS = 20,
    /* Of the run: caches on the same stacks fill during this first part, so it is not compared. */
    WARM_UP_SHARE = 4,
    /* Enough for a variance, and few enough that blocks in flight add little to it. */
    RATIO_BUCKETS = 15,
    /* With fewer events, the one in flight at each bucket's end looks like independence. */
    RATIO_LEAST_BLOCKS = 100,
};

/* Of the gain. A leak that begins half way is a third behind a steady one when it starts. */
#define MOST_LAG 0.2

/* Of the gain. A curve with a larger step, such as an arena, lags too far to tell the time by. */
#define SMOOTH_STEP 0.1

/* The variance of the ratio's error, for each block of the rarer kind. It is near 0 for blocks that
 * come together, about 1 or more for unrelated events, and 1/3 if each event has from none to any
 * number of blocks, evenly. */
#define INDEPENDENT_VARIANCE 0.6

void trend_init(struct trend *trend, const struct curve *curve, size_t start, size_t length) {
    *trend = (struct trend){.sample_bytes = curve->sample_bytes, .start = start, .length = length};
    const struct point *points = curve->points;
    size_t end = length - 1 - (length - start) / SHUTDOWN_SHARE;
    for (size_t at = end; at < length; at++)
        end = points[at].low >= points[end].low ? at : end;
    struct amount least = {points[end].low, points[end].blocks};
    for (size_t at = length; at-- > 0;) {
        if (at < end)
            least = (struct amount){MIN(least.value, points[at].low),
                                    MIN(least.count, points[at].blocks)};
        trend->floor[at] = least;
    }
}

void trend_add(struct trend *sum, const struct trend *more) {
    sum->sample_bytes = more->sample_bytes;
    sum->start = more->start;
    sum->length = more->length;
    for (size_t at = 0; at < more->length; at++)
        amount_add(&sum->floor[at], more->floor[at]);
}

static struct amount gain_from(const struct trend *trend, size_t first) {
    return amount_minus(trend->floor[trend->length - 1], trend->floor[first]);
}

struct amount trend_gain(const struct trend *trend) {
    return gain_from(trend, trend->start);
}

int64_t trend_late_gain(const struct trend *trend) {
    return gain_from(trend, (trend->start + trend->length) / 2).value;
}

static size_t after_warm_up(const struct trend *trend) {
    return trend->start + (trend->length - trend->start) / WARM_UP_SHARE;
}

bool trend_gains_blocks(const struct trend *trend) {
    return gain_from(trend, after_warm_up(trend)).count >= LEAST_BLOCKS;
}

/* The share of the gain since `first`. Blocks are the better measure: sizes vary, and tables jump.
 * In a sample bytes are, since each pick stands for about as many. */
static double share_at(const struct trend *trend, size_t first, size_t point) {
    struct amount all = gain_from(trend, first);
    struct amount part = amount_minus(trend->floor[MAX(point, first)], trend->floor[first]);
    return trend_gains_blocks(trend) && !trend->sample_bytes
               ? (double)part.count / (double)MAX(all.count, 1)
               : (double)part.value / (double)MAX(all.value, 1);
}

static double largest_step(const struct trend *trend, size_t first) {
    double largest = 0;
    for (size_t at = first + 1; at < trend->length; at++)
        largest = MAX(largest, share_at(trend, first, at) - share_at(trend, first, at - 1));
    return largest;
}

double trend_progress(const struct trend *trend, size_t point) {
    if (trend_gains_blocks(trend) || largest_step(trend, trend->start) <= SMOOTH_STEP)
        return share_at(trend, trend->start, point);
    return (double)(MAX(point, trend->start) - trend->start) /
           (double)MAX(trend->length - 1 - trend->start, 1);
}

/* The variance that sampling gives to the share of the gain, times 4. */
static double noise_of(const struct trend *trend, size_t first) {
    return (double)trend->sample_bytes / (double)MAX(gain_from(trend, first).value, 1);
}

static bool match_from(const struct trend *a, const struct trend *b, size_t first) {
    double lag = 0;
    for (size_t at = first; at < a->length; at++)
        lag = MAX(lag, fabs(share_at(a, first, at) - share_at(b, first, at)));
    return lag <= MOST_LAG + sqrt(noise_of(a, first) + noise_of(b, first)) +
                      MAX(largest_step(a, first), largest_step(b, first));
}

bool trends_match(const struct trend *a, const struct trend *b) {
    return match_from(a, b, after_warm_up(a));
}

bool trends_match_late(const struct trend *a, const struct trend *b) {
    return match_from(a, b, (a->start + a->length) / 2);
}

bool trends_are_independent(const struct trend *a, const struct trend *b) {
    size_t first = after_warm_up(a), span = a->length - 1 - first;
    int64_t rarer = MIN(gain_from(a, first).count, gain_from(b, first).count);
    if (rarer < RATIO_LEAST_BLOCKS || a->sample_bytes) /* picks are always independent */
        return false;
    double squares = 0, error_before = 0;
    for (size_t bucket = 1; bucket <= RATIO_BUCKETS; bucket++) {
        size_t at = first + bucket * span / RATIO_BUCKETS;
        double error = (double)rarer * (share_at(a, first, at) - share_at(b, first, at));
        squares += (error - error_before) * (error - error_before);
        error_before = error;
    }
    return squares > INDEPENDENT_VARIANCE * (double)rarer;
}
