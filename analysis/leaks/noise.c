#include "analysis/leaks/noise.h"

#include "analysis/leaks/growth.h"

#include <math.h>

/* In standard deviations. A program has hundreds of lines, and each is a chance to be wrong. */
#define TREND_DEVIATIONS 3.0
#define SAMPLING_DEVIATIONS 4.0

/* A sample of blocks that come and go falls as often as it rises. So many rises without a fall are
 * of blocks that stay, however few were sampled; fewer are part of the evidence. */
enum { UNBROKEN_RISES = 14 };

/* The Mann-Kendall test: whether later points are the higher of a pair more often than by chance.
 */
static bool has_trend(const struct point *points, size_t count) {
    double n = (double)count, score = 0, variance = n * (n - 1) * (2 * n + 5);
    for (size_t i = 0; i < count; i++) {
        double ties = 0;
        for (size_t j = 0; j < count; j++) {
            ties += points[j].low == points[i].low;
            score += j > i ? ORDER(points[j].low, points[i].low) : 0;
        }
        variance -= (ties - 1) * (2 * ties + 5);
    }
    return score > TREND_DEVIATIONS * sqrt(variance / 18);
}

/* Of an estimate from sampling once in `period` bytes. Blocks far larger than that are all seen. */
static double variance_of(struct point point, double period, bool has_sizes) {
    double bytes = (double)point.low;
    double size = has_sizes && point.blocks > 0 ? bytes / (double)point.blocks : 1;
    return bytes > 0 ? bytes * size / expm1(size / period) : 0;
}

/* Otherwise its counts are of samples, and do not tell how large the blocks are. */
static bool counts_objects(const struct process *process) {
    for (size_t i = 0; i < process->metrics.count; i++)
        if (g_str_equal(process->metrics.items[i].name, METRIC_GO_OBJECTS_IN_USE))
            return true;
    return false;
}

static bool exceeds_sampling(const struct process *process, const struct point *points,
                             size_t count, double deviations) {
    double period = (double)facts_int(process->facts, FACT_PERIOD);
    if (period <= 0 || !g_str_equal(facts_text(process->facts, FACT_PERIOD_UNIT), "bytes"))
        return true;
    bool has_sizes = counts_objects(process);
    struct point from = points[0], to = points[count - 1];
    for (size_t i = 1; i < count / 2; i++)
        from = points[i].low < from.low ? points[i] : from;
    return (double)(to.low - from.low) > deviations * sqrt(variance_of(from, period, has_sizes) +
                                                           variance_of(to, period, has_sizes));
}

bool noise_is_exceeded(const struct process *process, const struct point *points, size_t count) {
    count = growth_before_shutdown(points, count);
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < count; i++) {
        rises += points[i].low > points[i - 1].low;
        falls += points[i].low < points[i - 1].low;
    }
    if (falls || count < NOISE_LEAST_EPOCHS)
        return has_trend(points, count) &&
               exceeds_sampling(process, points, count, SAMPLING_DEVIATIONS);
    return exceeds_sampling(process, points, count,
                            SAMPLING_DEVIATIONS * (1 - (double)rises / UNBROKEN_RISES));
}
