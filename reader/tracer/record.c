#include "reader/tracer/record.h"

#include "model/limits.h"

#include <inttypes.h>

struct body {
    const uint8_t *at, *end;
};

/* The window's slack makes it safe to read a number first and check it after. */
static bool take_number(struct body *body, uint64_t *number) {
    *number = varint_read(&body->at);
    return body->at <= body->end;
}

static bool take_text(struct body *body, struct trace_text *text) {
    uint64_t size;
    if (!take_number(body, &size) || size > (uint64_t)(body->end - body->at))
        return false;
    *text = (struct trace_text){(const char *)body->at, size};
    body->at += size;
    return true;
}

static bool read_sized(struct stream *stream, struct trace_record *record) {
    uint64_t size = stream_varint(stream);
    struct body body = {.at = stream_take(stream, size)};
    if (!body.at || record->tag >= TRACE_TAGS)
        return body.at != NULL;
    body.end = body.at + size;
    const struct trace_layout *layout = &trace_layouts[record->tag];
    bool fits = true;
    for (size_t i = 0; fits && i < layout->numbers; i++)
        fits = take_number(&body, &record->numbers[i]);
    for (size_t i = 0; fits && i < layout->texts; i++) {
        fits = take_text(&body, &record->texts[i]);
        if (fits && !stream_string_allowed(stream, record->texts[i].size))
            return false;
    }
    return fits ||
           stream_invalid(stream, "the file is corrupt: a record is shorter than its fields");
}

bool tracer_next_uncommon(struct tracer_decoder *decoder, struct trace_record *record) {
    struct stream *stream = decoder->stream;
    stream_take(stream, 1);
    if (record->tag == TRACE_PROGRAM)
        decoder->address = decoder->numbering.nodes = 0;
    if (record->tag >= TRACE_FIRST_SIZED)
        return read_sized(stream, record);
    const struct trace_layout *layout = &trace_layouts[record->tag];
    if (!layout->name)
        return stream_invalid(stream, "the file is corrupt: unknown record type %d", record->tag);
    for (size_t i = 0; i < layout->numbers; i++)
        record->numbers[i] = stream_varint(stream);
    uint64_t *numbers = record->numbers;
    if (record->tag == TRACE_NEAR_NODE) {
        record->tag = TRACE_NATIVE_NODE;
        numbers[0] = decoder->numbering.nodes - numbers[0];
    }
    decoder->numbering.nodes += trace_is_node(record->tag);
    return !stream->fault;
}

bool tracer_decoder_open(struct tracer_decoder *decoder, struct stream *stream, struct error *err) {
    *decoder = (struct tracer_decoder){.stream = stream};
    stream_take(stream, TRACE_MAGIC_BYTES);
    uint64_t version = stream_fixed(stream, 4);
    if (!stream->fault && (version < 1 || version > TRACE_VERSION))
        return error_set(err,
                         "%s: is a tracekit capture of format version %" PRIu64
                         ", and this tracekit reads versions 1 to %d",
                         stream->path, version, TRACE_VERSION);
    decoder->version = (int)version;
    const uint64_t *numbers = decoder->run.numbers;
    if (stream->fault || !tracer_next(decoder, &decoder->run))
        stream->fault = MAX(stream->fault, STREAM_ENDED);
    else if (decoder->run.tag != TRACE_RUN || (numbers[1] | numbers[2]) > INT32_MAX ||
             (numbers[3] | numbers[4]) >= LIMIT_TIME_NS ||
             !(numbers[0] & (TRACE_HAS_HEAP | TRACE_HAS_CPU)))
        stream_invalid(stream, "the file is corrupt: it does not describe a run");
    return !stream->fault || capture_unreadable(stream, "the tracekit header", err);
}

static void take_ending(const struct trace_record *end, struct capture *capture) {
    int value = (int)MIN(end->numbers[2], INT32_MAX);
    g_autofree char *detail = NULL;
    switch (end->numbers[1]) {
    case TRACE_EXITED:
        facts_add_int(&capture->facts, "exit_status", value);
        return;
    case TRACE_EXITED_CHILD:
        return;
    case TRACE_WINDOW_ENDED:
        facts_add_int(&capture->facts, FACT_ENDS_EARLY, true);
        return;
    case TRACE_SIGNALLED:
        detail =
            g_strdup_printf("the process was ended by signal %d (%s)", value, strsignal(value));
        break;
    case TRACE_VANISHED:
        detail = g_strdup("the process was killed, or became a program that cannot be recorded");
        break;
    default:
        detail = g_strdup_printf("the recording stopped early: %.*s", (int)end->texts[0].size,
                                 end->texts[0].bytes);
    }
    capture_killed(capture, detail);
}

void tracer_decoder_finish(struct tracer_decoder *decoder, const struct trace_record *last,
                           struct capture *capture) {
    struct stream *stream = decoder->stream;
    bool ended = last->tag == TRACE_END && !stream->fault;
    struct trace_record end = *last;
    g_autofree char *reason = ended ? g_strndup(end.texts[0].bytes, end.texts[0].size) : NULL;
    if (ended) {
        end.texts[0].bytes = reason; /* looking for more data moves the window */
        decoder->offset = stream_offset(stream);
        if (stream_prepare(stream))
            stream_invalid(stream, "the file is corrupt: data follows the end of the records");
    }
    if (capture_damaged(capture, stream, decoder->offset))
        return;
    if (ended)
        take_ending(&end, capture);
    else
        capture_killed(capture, "the recorder is still running, was killed or ran out of disk "
                                "space, or the file is cut short");
}
