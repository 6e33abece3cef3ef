/* The floor of a curve over the part of a run that is judged, and whether two move together. */
#pragma once

#include "analysis/leaks/curves.h"

struct trend {
    struct amount floor[CURVE_POINTS]; /* the least held from there on, up to the shutdown */
    int64_t sample_bytes;              /* 0 if it is exact */
    size_t start, length;
};

void trend_init(struct trend *trend, const struct curve *curve, size_t start, size_t length);

/* `sum` may be zeroed. */
void trend_add(struct trend *sum, const struct trend *more);

struct amount trend_gain(const struct trend *trend);
int64_t trend_late_gain(const struct trend *trend); /* in bytes, over the second half */

/* Whether it gains blocks, and not only the bytes of a few that are resized. */
bool trend_gains_blocks(const struct trend *trend);

/* How much of its gain it had made at that point, from 0 to 1. */
double trend_progress(const struct trend *trend, size_t point);

/* Whether they make their gains in the same parts of the run. */
bool trends_match(const struct trend *a, const struct trend *b);

/* The same of the second half alone, by which growth is judged. */
bool trends_match_late(const struct trend *a, const struct trend *b);

/* Whether their blocks come as from two kinds of event, and in no fixed ratio. */
bool trends_are_independent(const struct trend *a, const struct trend *b);
