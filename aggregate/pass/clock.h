/* Cuts a run of unknown length into a bounded number of epochs.
 *
 * Snapshots 0, k, 2k... are kept, and the stride k doubles whenever there would be too many. During
 * the pass an epoch is numbered by the snapshot that closes it. Those that were written under a
 * smaller k are too short, and thinning joins them at the end. Number n * k is then final epoch n.
 */
#pragma once

#include "store/store.h"

struct closed_epoch {
    int64_t number;
    struct epoch epoch;
};

struct clock {
    int64_t most_snapshots;
    int64_t stated_ns; /* how long the capture says that the run is; or 0 */
    unsigned stride_bits;
    int64_t widened;   /* the snapshot at which the stride last grew */
    int64_t snapshots; /* seen so far */
    int64_t opened;    /* how many had been seen when the open epoch began */
    struct epoch open;
    ARRAY(struct closed_epoch) closed;
};

/* The final epoch, if the stride stays as it is, of what happened after `snapshots` snapshots. */
static inline int64_t clock_final_epoch(const struct clock *clock, int64_t snapshots) {
    return (snapshots + (INT64_C(1) << clock->stride_bits) - 1) >> clock->stride_bits;
}

/* The number, during the pass, of the epoch that holds the same moment. */
static inline int64_t clock_number(const struct clock *clock, int64_t snapshots) {
    return clock_final_epoch(clock, snapshots) << clock->stride_bits;
}

/* Notes a snapshot. If it is one to keep, returns true: the caller must then close the epoch. */
bool clock_snapshot(struct clock *clock, int64_t time_ns, int64_t rss_bytes);

/* Closes the open epoch, whose last moment came after `snapshots` snapshots; gives its number. */
int64_t clock_close(struct clock *clock, int64_t snapshots, int64_t heap_bytes, int64_t peak_bytes);

/* Scales all times so far, so that the latest is `duration_ns`. */
void clock_stretch(struct clock *clock, int64_t duration_ns);
