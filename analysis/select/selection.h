/* What a report is about: a metric, a range of time and a filter. */
#pragma once

#include "analysis/select/filter.h"
#include "model/amount.h"
#include "model/ticks.h"

/* As the user typed them; NULL or a negative number where nothing was. */
struct selection_options {
    const char *metric, *snapshots;
    const char *const *preferred; /* metrics to try if none is named; ends with NULL */
    int64_t from_ns, to_ns;
    struct filter_options filter;
};

struct selection {
    const struct profile *profile;
    const struct metric *metric;
    struct range range; /* of ticks */
    struct filter filter;
};

/* The selection must be freed even if this fails. */
MUST_CHECK bool selection_build(struct selection *selection, const struct profile *profile,
                                const struct selection_options *options, struct error *err);
void selection_free(struct selection *selection);

/* Whether its range is less than the whole run. */
bool selection_is_ranged(const struct selection *selection);

/* Whether a process is chosen, but adds nothing because it does not have the metric. */
static inline bool selection_lacks(const struct selection *selection, size_t process) {
    return filter_has_process(&selection->filter, process) &&
           process_metric_id(selection->profile->processes.items[process], selection->metric) < 0;
}
