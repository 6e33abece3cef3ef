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
