#include "analysis/leaks/phase.h"

#include "analysis/leaks/growth.h"

/* Each is the denominator of a share. */
enum {
    START_UP_SHARE = 10, /* of the curve: what it held by then is not part of its gain */
    KEPT_SHARE = 10,     /* of the gain: so much may stay, and it still counts as freed */
    WORK_SHARE = 10,     /* of the epochs: no shutdown goes on allocating through so many */
};

static bool gave_back_gain(const struct curve *curve, size_t length) {
    int64_t base = curve->points[length / START_UP_SHARE].low;
    return curve->most > base && curve->held.value - base <= (curve->most - base) / KEPT_SHARE;
}

bool phase_has_ended(const struct curve *curve, size_t length, const struct process *process,
                     struct range ticks) {
    size_t first = ticks_epoch(process, ticks.first), end = ticks_epoch(process, ticks.last + 1);
    if (first == end || !curve->fell_ns || !gave_back_gain(curve, length))
        return false;
    const struct epoch *epochs = process->epochs.items;
    int64_t fell_ns = curve->fell_ns - process->offset_ns, end_ns = epochs[end - 1].end_ns;
    int64_t start_ns = first ? epochs[first - 1].end_ns : 0;
    size_t working = 0;
    for (size_t i = end - 1; i > first && epochs[i].end_ns > fell_ns; i--)
        working += epochs[i].peak_bytes > epochs[i - 1].heap_bytes;
    return end_ns - fell_ns > (end_ns - start_ns) / SHUTDOWN_SHARE ||
           working > (end - first) / WORK_SHARE;
}
