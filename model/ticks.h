/* A profile's timeline: its processes' epochs, aligned on the clock. */
#pragma once

#include "model/profile.h"

struct range {
    size_t first, last; /* both included */
};

/* Builds the ticks and the figures that follow from them, once every process has been added. */
void ticks_build(struct profile *profile);

static inline struct range ticks_all(const struct profile *profile) {
    return (struct range){0, profile->ticks.count - 1};
}

static inline int64_t ticks_start_ns(const struct profile *profile, size_t tick) {
    return tick ? profile->ticks.items[tick - 1].end_ns : 0;
}

/* The first tick that ends at or after the time; the last, if none does. */
size_t ticks_at(const struct profile *profile, int64_t time_ns);

/* For each tick, the most that the `chosen` processes (NULL: all) can have held together. */
MUST_CHECK int64_t *ticks_peak_bounds(const struct profile *profile, const bool *chosen);

/* The earliest tick of the range in which such sums are highest. */
size_t ticks_highest(const struct profile *profile, const int64_t *sums, struct range range);

/* The first epoch of the process that ends with `tick` or later; the number of epochs if none. */
size_t ticks_epoch(const struct process *process, size_t tick);

/* How many of the process's censuses are in its epochs that end before a tick. */
size_t ticks_censuses_before(const struct process *process, size_t tick);

static inline bool ticks_alive(const struct process *process, size_t tick) {
    return tick >= process->first_tick && tick <= array_last(&process->end_ticks);
}
