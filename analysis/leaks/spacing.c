#include "analysis/leaks/spacing.h"

/* With fewer, a single step in a long gap would be drawn out into a steady rise. */
enum { LEAST_RISES = 5 };

static int64_t between(int64_t from, int64_t to, double share) {
    return from + (int64_t)(share * (double)(to - from));
}

struct judgement spacing_judge(const struct point *points, const int64_t *end_ns, size_t count) {
    size_t rises = 0, at = 0;
    for (size_t i = 1; i < count; i++)
        rises += points[i].low > points[i - 1].low;
    if (rises < LEAST_RISES)
        return (struct judgement){0};
    at += !points[0].high; /* massif's first snapshot is from before the program was loaded */
    struct point even[CURVE_POINTS];
    int64_t even_ns[CURVE_POINTS], start_ns = end_ns[at];
    for (size_t i = 0; i < count; i++) {
        even_ns[i] = between(start_ns, end_ns[count - 1], (double)i / (double)(count - 1));
        while (at + 2 < count && end_ns[at + 1] <= even_ns[i])
            at++;
        int64_t gap_ns = end_ns[at + 1] - end_ns[at];
        double share = gap_ns ? (double)(even_ns[i] - end_ns[at]) / (double)gap_ns : 1;
        int64_t bytes = between(points[at].low, points[at + 1].low, share);
        even[i] =
            (struct point){bytes, bytes, between(points[at].blocks, points[at + 1].blocks, share)};
    }
    return growth_judge(even, even_ns, count);
}
