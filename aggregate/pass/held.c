#include "aggregate/pass/held.h"

void held_add_sites(struct capture *capture) {
    if (!capture->held.count)
        return;
    uint32_t context = capture_context(capture, (struct context){0});
    g_autofree uint32_t *by_native = memory_new(uint32_t, capture->native.stacks.count);
    for (uint32_t site = 0; site < capture->sites.count; site++)
        by_native[capture->sites.items[site].native] = site + 1;
    for (size_t i = 0; i < capture->held.count; i++) {
        struct capture_held *row = &capture->held.items[i];
        row->site = capture_site(capture, (struct capture_site){row->path, context, 0});
        if (!by_native[row->native])
            by_native[row->native] =
                capture_site(capture, (struct capture_site){0, context, row->native}) + 1;
        row->allocating_site = by_native[row->native] - 1;
    }
}

/* Adds the rows of one census, which begin at `first`, and gives where the next one's do. */
static size_t add_census(const struct capture *capture, size_t census, size_t first,
                         struct event change, int64_t sign, struct samples *samples) {
    for (; first < capture->held.count && capture->held.items[first].census == census; first++) {
        const struct capture_held *row = &capture->held.items[first];
        change.site = row->site;
        change.value = sign * row->amount.value;
        change.count = sign * row->amount.count;
        samples_add(samples, &change);
    }
    return first;
}

void held_write_changes(struct capture *capture, const struct clock *clock, struct samples *samples,
                        struct packer *packer) {
    if (!capture->censuses.count)
        return;
    struct event change = {.kind = EVENT_TIMED_SAMPLE,
                           .metric = capture_metric(capture, METRIC_HELD, "bytes", true)};
    const struct closed_epoch *closed = clock->closed.items, *last = &array_last(&clock->closed);
    for (size_t i = 0, previous = 0, first = 0; i < capture->censuses.count; i++) {
        while (closed < last && closed->epoch.end_ns < capture->censuses.items[i].time_ns)
            closed++;
        if (i > 0)
            add_census(capture, i - 1, previous, change, -1, samples);
        previous = first;
        first = add_census(capture, i, first, change, 1, samples);
        samples_close_epoch(samples, packer, closed->number);
    }
}
