#include "reader/format.h"

#include "reader/memray/memray.h"
#include "reader/tracer/tracer.h"

enum { DETECTION_BYTES = 1 << 16 };

static const struct format *const formats[] = {&memray_format, &tracer_format};

static void explain_no_format(const struct stream *stream, struct error *err) {
    const struct source *failed = source_failure(stream->source);
    if (failed) {
        error_format(err, "%s: %s", stream->path, failed->failure.message);
    } else if (stream_available(stream) == 0) {
        error_format(err,
                     "%s: the capture is empty. The profiled process may have been killed before "
                     "it wrote anything; `memray run --aggregate` writes only at a clean exit",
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
    size_t size = MIN(stream_fill(stream, DETECTION_BYTES), DETECTION_BYTES);
    for (size_t i = 0; size > 0 && i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->matches(stream->at, size))
            return formats[i];
    explain_no_format(stream, err);
    return NULL;
}

bool format_read(const struct format *format, struct stream *stream, struct capture *capture,
                 struct error *err) {
    facts_add(&capture->facts, FACT_FORMAT, "%s", format->name);
    if (stream_is_compressed(stream))
        facts_add(&capture->facts, FACT_COMPRESSION, "%s", stream->source->name);
    if (!format->read(stream, capture, err))
        return false;
    facts_add(&capture->facts, FACT_ENDING, "%s", ending_names[capture->ending]);
    return true;
}
