#include "reader/format.h"

#include "reader/foreign.h"
#include "reader/heaptrack/heaptrack.h"
#include "reader/memray/memray.h"
#include "reader/pprof/pprof.h"
#include "reader/text/folded.h"
#include "reader/text/perf.h"
#include "reader/tracer/tracer.h"
#include "reader/vmprof/vmprof.h"
#include "store/format.h"

/* Those with a signature come first, and those that are known only by their shape last. */
static const struct format *const formats[] = {&memray_format,    &tracer_format, &vmprof_format,
                                               &heaptrack_format, &perf_format,   &pprof_format,
                                               &folded_format};

enum { FORMATS_WITH_SIGNATURE = 4 };

static bool ends_lines_in_cr(const uint8_t *bytes, size_t size) {
    return memchr(bytes, '\r', size) && !memchr(bytes, '\n', size) && !memchr(bytes, 0, size);
}

static void explain_no_format(const struct stream *stream, struct error *err) {
    const struct source *failed = source_failure(stream->source);
    const char *advice = foreign_advice(stream->at, stream_available(stream));
    if (failed) {
        error_format(err, "%s: %s", stream->path, failed->failure.message);
    } else if (stream_available(stream) == 0) {
        error_format(err,
                     "%s: the capture is empty. The profiled process may have been killed before "
                     "it wrote anything; `memray run --aggregate` writes only at a clean exit",
                     stream->path);
    } else if (advice) {
        error_format(err, "%s: %s", stream->path, advice);
    } else if (ends_lines_in_cr(stream->at, stream_available(stream))) {
        error_format(err, "%s: its lines end in CR alone; save it with LF or CRLF line ends",
                     stream->path);
    } else {
        g_autoptr(GString) known = g_string_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
            g_string_append_printf(known, "%s%s", i ? ", " : "", formats[i]->name);
        error_format(err, "%s: not a capture in a format that tracekit reads (%s)", stream->path,
                     known->str);
    }
}

const struct format *format_detect(struct stream *stream, struct error *err) {
    size_t size = MIN(stream_fill(stream, FORMAT_DETECTION_BYTES), FORMAT_DETECTION_BYTES);
    if (format_is_store(stream->at, size)) { /* whose schema would pass for folded stacks */
        error_format(err,
                     "%s: a store must be an uncompressed file, and cannot come through a pipe",
                     stream->path);
        return NULL;
    }
    for (size_t i = 0; size > 0 && i < G_N_ELEMENTS(formats); i++) {
        if (i == FORMATS_WITH_SIGNATURE && foreign_advice(stream->at, size))
            break;
        if (formats[i]->matches(stream->at, size))
            return formats[i];
    }
    explain_no_format(stream, err);
    return NULL;
}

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
