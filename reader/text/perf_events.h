/* The metrics of `perf script` text. Events are never added together: each has a metric for its
 * samples, and one for their periods. An event that was counted on several kinds of core is one. */
#pragma once

#include "reader/capture.h"

struct perf_events {
    bool timed;
    int64_t samples;
    /* Of the first event, which `samples` counts. */
    uint32_t first;
    int64_t first_period;
    bool uneven_periods, lacks_period;
    bool several;
};

/* `event` is a name, or 0; `period` is negative if there is none. */
void perf_events_add(struct perf_events *events, struct capture *capture, struct stream *stream,
                     uint32_t site, uint32_t event, int64_t period);

void perf_events_add_facts(const struct perf_events *events, struct capture *capture);
