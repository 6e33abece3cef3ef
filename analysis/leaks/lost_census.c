#include "analysis/leaks/lost_census.h"

const struct census *lost_census(const struct selection *selection, const struct process *process) {
    const epoch_array *ticks = &selection->profile->ticks;
    int64_t end_ns = selection->range.last + 1 < ticks->count
                         ? ticks->items[selection->range.last].end_ns - process->offset_ns
                         : INT64_MAX;
    for (size_t i = process->censuses.count; i-- > 0;) {
        const struct census *census = &process->censuses.items[i];
        if (census->flags & CENSUS_TELLS_LOST && census->time_ns <= end_ns)
            return census;
    }
    return NULL;
}
