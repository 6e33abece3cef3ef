#include "aggregate/pass/clock.h"

#include "base/quantity.h"

enum { SNAPSHOTS_TO_FORESEE = 1 << 10, MOST_FORESEEN_BITS = 4 };

/* Epochs that are written under too short a stride have to be joined afterwards, so where the run's
 * length is stated, the pace so far tells the stride early. It errs on the low side. */
static void foresee_stride(struct clock *clock) {
    double pace = (double)clock->snapshots / (double)MAX(clock->open.end_ns, NS_PER_SECOND);
    double foreseen =
        (double)clock->snapshots + 0.85 * pace * (double)(clock->stated_ns - clock->open.end_ns);
    while (foreseen > (double)(clock->most_snapshots << clock->stride_bits) &&
           clock->stride_bits < MOST_FORESEEN_BITS)
        clock->stride_bits++;
}

bool clock_snapshot(struct clock *clock, int64_t time_ns, int64_t rss_bytes) {
    clock->open.end_ns = MAX(clock->open.end_ns, time_ns);
    clock->open.rss_bytes = MAX(clock->open.rss_bytes, rss_bytes);
    int64_t number = clock->snapshots++;
    unsigned bits_before = clock->stride_bits;
    if (number >> clock->stride_bits >= clock->most_snapshots)
        clock->stride_bits++;
    if (clock->snapshots % SNAPSHOTS_TO_FORESEE == 0)
        foresee_stride(clock);
    if (clock->stride_bits > bits_before)
        clock->widened = number;
    return clock_number(clock, number) == number;
}

int64_t clock_close(struct clock *clock, int64_t snapshots, int64_t heap_bytes,
                    int64_t peak_bytes) {
    struct closed_epoch closed = {clock_number(clock, snapshots), clock->open};
    closed.epoch.heap_bytes = heap_bytes;
    closed.epoch.peak_bytes = peak_bytes;
    array_push(&clock->closed, closed);
    clock->open.rss_bytes = 0;
    clock->opened = clock->snapshots;
    return closed.number;
}

void clock_stretch(struct clock *clock, int64_t duration_ns) {
    double scale = (double)duration_ns / (double)MAX(clock->open.end_ns, 1);
    for (size_t i = 0; i < clock->closed.count; i++) {
        int64_t *end_ns = &clock->closed.items[i].epoch.end_ns;
        *end_ns = MIN((int64_t)((double)*end_ns * scale), duration_ns);
    }
    clock->open.end_ns = duration_ns;
}
