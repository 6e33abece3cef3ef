/* What each group of sites held over one process's run, at a bounded resolution.
 *
 * Only epochs in which something changed or was replaced count, so idle time drops out; unless that
 * would leave too few to judge by. */
#pragma once

#include "model/amount.h"
#include "model/ticks.h"

enum {
    CURVE_POINTS = 200, /* ten for each bucket of the rule for growth, in 5 kB for each curve */
    CURVE_LEAST_EPOCHS = 30, /* a point for each bucket, once start-up and shutdown are dropped */
};
#define NO_GROUP UINT32_MAX

struct point {
    int64_t low, high; /* the least and the most bytes held at the ends of its epochs */
    int64_t blocks;    /* held at the low */
};

struct curve {
    struct point points[CURVE_POINTS];
    int64_t sample_bytes; /* its process's period, or 0 if it is exact */
    struct amount held;
    int64_t most;    /* at the end of any epoch */
    int64_t fell_ns; /* when it last fell by much, or 0 */
};

struct curves {
    size_t length, active_epochs; /* points in every curve, and the epochs that they cover */
    int64_t end_ns[CURVE_POINTS]; /* on the profile's clock */
    struct curve **by_group;      /* NULL for one that never held anything */
    size_t group_count;
};

/* `groups` is by the profile's sites; NO_GROUP leaves a site out. `parents` may be NULL, or give
 * for each group another that includes it, or NO_GROUP. */
void curves_read(struct curves *curves, struct process *process, struct range ticks,
                 const uint32_t *groups, const uint32_t *parents, size_t group_count);
void curves_free(struct curves *curves);

/* The point that covers that time, or the nearest. There must be one. */
size_t curves_point_at(const struct curves *curves, int64_t time_ns);
