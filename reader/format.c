#include "reader/format.h"

static void add_metric_facts(struct capture *capture) {
    uint64_t magnitude = 0;
    for (size_t i = 0; i < capture->metrics.count; i++) {
        const struct capture_metric *metric = &capture->metrics.items[i];
        magnitude = MAX(magnitude, metric->magnitude);
        if (metric->has_negative_values)
            facts_add(&capture->facts, FACT_SIGNED_METRIC, "%s",
                      names_text(&capture->catalog.names, metric->name));
    }
    if (*facts_text(&capture->facts, FACT_SIGNED_METRIC))
        facts_add_int(&capture->facts, FACT_NEGATIVE_VALUES, 1);
    if (magnitude)
        facts_add_int(&capture->facts, FACT_MAGNITUDE, (int64_t)magnitude);
}

bool format_read(const struct format *format, struct stream *stream, struct capture *capture,
                 struct error *err) {
    facts_add(&capture->facts, FACT_FORMAT, "%s", format->name);
    if (stream_is_compressed(stream))
        facts_add(&capture->facts, FACT_COMPRESSION, "%s", stream->source->name);
    if (!format->read(stream, capture, err))
        return false;
    add_metric_facts(capture);
    facts_add(&capture->facts, FACT_ENDING, "%s", ending_names[capture->ending]);
    return true;
}

static void drop_events(struct event_sink *sink, size_t site_count) {
    (void)site_count;
    sink->next = sink->end - SINK_LEAST_ROOM;
}

bool format_print_by_decoding(format_decoder *decode, struct stream *stream,
                              struct capture *capture, FILE *out, struct error *err) {
    struct event events[SINK_LEAST_ROOM];
    struct event_sink sink = {events, events + SINK_LEAST_ROOM, drop_events}, *own = capture->sink;
    capture->sink = &sink;
    bool ok = decode(stream, capture, out, err);
    capture->sink = own;
    return ok;
}
