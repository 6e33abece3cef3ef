#include "reader/text/perf.h"

#include "base/quantity.h"
#include "base/text.h"
#include "reader/lines.h"
#include "reader/text/perf_line.h"

#include <inttypes.h>

#define SNAPSHOT_NS (10 * NS_PER_MS)
#define WORD(word) (int)(word).size, (word).size ? (word).text : ""

struct pending_frame {
    struct frame frame;
    uint64_t address;
};

/* A sample whose frames may still be coming. */
struct sample {
    bool open, has_header;
    size_t bare_line; /* the number of its header, if that is one only if frames follow */
    bool has_own_frame;
    struct context context;
    uint32_t event;
    int64_t time_ns, period;
};

struct replay {
    struct lines lines;
    struct capture *capture;
    struct sample sample;
    ARRAY(struct pending_frame) frames; /* leaf first */
    int64_t samples, first_ns, epoch_start_ns;
    uint32_t first_event, pid;
    bool timed, several_events, several_pids, has_modules, has_call_graphs;
    bool has_full_headers, after_blank;
};

static bool matches(const uint8_t *bytes, size_t size) {
    g_auto(GStrv) lines = lines_preview(bytes, size);
    size_t count = 0, certain = 0;
    for (; lines[count]; count++) {
        struct perf_line line = perf_line_parse(lines[count]);
        certain += !strchr(lines[count], '\r') &&
                   ((line.type == PERF_SAMPLE &&
                     (line.has_frame || (line.time_ns >= 0 && line.event.size))) ||
                    (line.type == PERF_FRAME && (line.module.size || *lines[count] == '\t')) ||
                    line.type == PERF_SIDE_BAND);
    }
    return certain && certain * 3 >= count;
}

static uint32_t name_of(struct replay *replay, struct perf_word word) {
    return word.size ? capture_name(replay->capture, word.text, word.size) : 0;
}

/* Python 3.12 and later name their frames "py::FUNCTION:FILE" under `-X perf`. */
static struct frame frame_of(struct replay *replay, const struct perf_line *line) {
    static const char python[] = "py::";
    struct capture *capture = replay->capture;
    struct perf_word symbol = line->symbol;
    if (symbol.size > strlen(python) && memcmp(symbol.text, python, strlen(python)) == 0) {
        const char *name = symbol.text + strlen(python), *end = symbol.text + symbol.size;
        const char *colon = memchr(name, ':', (size_t)(end - name));
        if (colon && colon[1] != ':')
            return (struct frame){.function = capture_name(capture, name, (size_t)(colon - name)),
                                  .file =
                                      capture_name(capture, colon + 1, (size_t)(end - colon) - 1),
                                  .kind = FRAME_PYTHON};
    }
    struct frame frame = {.function = name_of(replay, symbol),
                          .module = name_of(replay, line->module),
                          .kind = FRAME_NATIVE,
                          .flags = line->inlined ? FRAME_INLINED : 0};
    if (!frame.function) { /* one for each binary, as addresses would scatter it */
        struct names *names = &capture->catalog.names;
        const char *binary =
            frame.module ? text_basename(names_text(names, frame.module)) : "unknown";
        frame.function = *binary == '[' ? frame.module : names_printf(names, "[%s]", binary);
    }
    return frame;
}

static uint32_t stack_of(struct replay *replay) {
    struct catalog *catalog = &replay->capture->catalog;
    uint32_t stack = STACK_EMPTY;
    for (size_t i = replay->frames.count; i-- > 0;) {
        struct pending_frame *at = &replay->frames.items[i];
        if (!at->frame.module && at->frame.flags && i + 1 < replay->frames.count &&
            at[1].address == at->address)
            at->frame.module = at[1].frame.module;
        stack = stacks_push(&catalog->stacks, stack, catalog_frame(catalog, at->frame));
    }
    return stack;
}

/* Closes the epochs before a sample. A pause gets one of its own. */
static void advance_clock(struct replay *replay, int64_t time_ns) {
    struct capture *capture = replay->capture;
    capture->duration_ns = MAX(capture->duration_ns, time_ns);
    int64_t start_ns = time_ns - time_ns % SNAPSHOT_NS,
            end_ns = replay->epoch_start_ns + SNAPSHOT_NS;
    if (start_ns < end_ns)
        return;
    capture_emit(capture, (struct event){.kind = EVENT_SNAPSHOT, .time_ns = end_ns});
    if (start_ns > end_ns)
        capture_emit(capture, (struct event){.kind = EVENT_SNAPSHOT, .time_ns = start_ns});
    replay->epoch_start_ns = start_ns;
}

/* Events are never added together: each has a metric for its samples, and one for their periods. */
static void emit_sample(struct replay *replay, const struct sample *sample, uint32_t site) {
    struct capture *capture = replay->capture;
    struct stream *stream = replay->lines.stream;
    const char *event =
        sample->event ? names_text(&capture->catalog.names, sample->event) : "period";
    bool is_first = sample->event == replay->first_event;
    replay->several_events |= !is_first;
    g_autofree char *own_name = is_first ? NULL : g_strconcat(event, "-samples", NULL);
    uint16_t samples =
        capture_metric(capture, is_first ? METRIC_SAMPLES : own_name, "count", replay->timed);
    bool is_time = g_str_has_prefix(event, "cpu-clock") || g_str_has_prefix(event, "task-clock");
    uint16_t periods =
        sample->period < 0
            ? 0
            : capture_metric(capture, event, is_time ? "nanoseconds" : "count", replay->timed);
    if (capture_within_limits(capture, stream) &&
        (!periods || capture_sample(capture, stream, site, periods, sample->period, 1)))
        capture_sample(capture, stream, site, samples, 1, 1);
}

static void close_sample(struct replay *replay) {
    struct sample sample = replay->sample;
    replay->sample = (struct sample){.time_ns = -1, .period = -1};
    if (sample.bare_line && (replay->frames.count == 0 || replay->has_full_headers)) {
        lines_skip(&replay->lines, sample.bare_line);
    } else if (sample.open) {
        if (replay->samples++ == 0) {
            replay->first_event = sample.event;
            replay->first_ns = sample.time_ns;
            replay->timed = sample.time_ns >= 0;
        }
        if (replay->timed)
            advance_clock(replay, MAX(sample.time_ns - replay->first_ns, 0));
        struct capture_site site = {.stack = stack_of(replay),
                                    .context = capture_context(replay->capture, sample.context)};
        emit_sample(replay, &sample, capture_site(replay->capture, site));
    }
    replay->frames.count = 0;
}

static void add_frame(struct replay *replay, const struct perf_line *line) {
    replay->has_modules |= line->module.size > 0;
    if (capture_depth_allowed(replay->lines.stream, replay->frames.count + 1))
        array_push(&replay->frames, (struct pending_frame){frame_of(replay, line), line->address});
}

static void open_sample(struct replay *replay, const struct perf_line *line) {
    struct capture *capture = replay->capture;
    struct context context = {
        .thread = capture_named_thread(capture, line->tid, name_of(replay, line->command))};
    if (line->pid.size) {
        struct label pid = {.key = names_intern(&capture->catalog.names, LABEL_PID),
                            .value = name_of(replay, line->pid)};
        context.labels = capture_label(capture, pid);
        replay->several_pids |= replay->pid && replay->pid != pid.value;
        replay->pid = pid.value;
    }
    replay->sample =
        (struct sample){.open = true,
                        .has_header = true,
                        .bare_line = line->type == PERF_BARE_SAMPLE ? replay->lines.number : 0,
                        .has_own_frame = line->has_frame,
                        .context = context,
                        .event = name_of(replay, line->event),
                        .time_ns = line->time_ns,
                        .period = line->period};
    if (line->has_frame)
        add_frame(replay, line);
}

static void take_line(struct replay *replay, const struct perf_line *line) {
    struct sample *sample = &replay->sample;
    if (line->type == PERF_FRAME) {
        /* Without headers and call graphs, each line is a sample; only call graphs have tabs. */
        if (!sample->has_header && !replay->has_call_graphs && *replay->lines.text->str != '\t')
            close_sample(replay);
        replay->has_call_graphs |= *replay->lines.text->str == '\t';
        if (sample->has_own_frame) /* that was a tracepoint's text, or the leaf over again */
            replay->frames.count = 0;
        sample->has_own_frame = false;
        sample->open = true;
        add_frame(replay, line);
    } else if (line->type == PERF_SOURCE && replay->frames.count) {
        struct frame *frame = &array_last(&replay->frames).frame;
        frame->flags |= line->inlined ? FRAME_INLINED : 0;
        if (line->file.size) {
            frame->file = name_of(replay, line->file);
            frame->line = line->line;
        }
    } else if (line->type == PERF_SOURCE || line->type == PERF_UNKNOWN ||
               (line->type == PERF_BARE_SAMPLE && replay->has_full_headers &&
                !replay->after_blank)) {
        lines_skip(&replay->lines, replay->lines.number);
    } else {
        close_sample(replay);
        replay->has_full_headers |= line->type == PERF_SAMPLE;
        if (line->type != PERF_SIDE_BAND)
            open_sample(replay, line);
    }
}

/* perf ends every line. A last one without its end is whole only if it looks so. */
static bool is_cut(const struct replay *replay, const struct perf_line *line) {
    if (replay->lines.terminated)
        return false;
    return !line->has_frame || source_failure(replay->lines.stream->source) ||
           (replay->has_modules && !line->module.size && !line->inlined);
}

static void read_lines(struct replay *replay) {
    struct stream *stream = replay->lines.stream;
    while (capture_within_limits(replay->capture, stream) && lines_next(&replay->lines)) {
        const char *text = replay->lines.text->str;
        if (lines_is_filler(text)) {
            if (!replay->sample.has_header)
                close_sample(replay);
            replay->after_blank = true;
            continue;
        }
        struct perf_line line = perf_line_parse(text);
        if (!is_cut(replay, &line)) {
            take_line(replay, &line);
            replay->after_blank = false;
            continue;
        }
        if (*text != '\t' && line.type != PERF_FRAME)
            close_sample(replay);
        stream->fault = MAX(stream->fault, STREAM_ENDED);
    }
    if (!stream->fault && !source_failure(stream->source))
        close_sample(replay);
}

static void add_facts(const struct replay *replay, fact_list *facts) {
    const struct names *names = &replay->capture->catalog.names;
    const char *event = names_text(names, replay->first_event);
    facts_add_int(facts, FACT_DECIMAL_THREADS, 1);
    if (replay->pid && !replay->several_pids)
        facts_add(facts, FACT_PID, "%s", names_text(names, replay->pid));
    if (*event)
        facts_add(facts, "event", "%s", event);
    if (replay->several_events)
        facts_add(facts, FACT_WARNING,
                  "it has several events, and `samples` counts only %s; `tracekit info` lists the "
                  "metrics of the others",
                  event);
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    struct replay replay = {.capture = capture, .sample = {.time_ns = -1, .period = -1}};
    lines_open(&replay.lines, stream);
    read_lines(&replay);
    add_facts(&replay, &capture->facts);
    bool damaged = lines_finish(&replay.lines, capture, "part of a sample");
    lines_close(&replay.lines);
    array_free(&replay.frames);
    if (replay.samples)
        return true;
    return damaged ? capture_unreadable(stream, "the first sample", err)
                   : error_set(err, "%s: the `perf script` text has no samples", stream->path);
}

static void print_line(const struct perf_line *line, FILE *out) {
    if (line->type == PERF_SAMPLE || line->type == PERF_BARE_SAMPLE) {
        fprintf(out, "SAMPLE tid=%" PRIu64, line->tid);
        if (line->pid.size)
            fprintf(out, " pid=%.*s", WORD(line->pid));
        if (line->time_ns >= 0)
            fprintf(out, " time_ns=%" PRId64, line->time_ns);
        if (line->period >= 0)
            fprintf(out, " period=%" PRId64, line->period);
        text_print_line(out, " event=%.*s command=%.*s", WORD(line->event), WORD(line->command));
    }
    if (line->has_frame)
        text_print_line(out, "FRAME address=0x%" PRIx64 " inlined=%d module=%.*s symbol=%.*s",
                        line->address, line->inlined, WORD(line->module), WORD(line->symbol));
    if (line->type == PERF_SOURCE)
        text_print_line(out, "SOURCE line=%d file=%.*s", MAX(line->line, 0), WORD(line->file));
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    (void)err;
    struct lines lines;
    lines_open(&lines, stream);
    fputs("HEADER format=perf-script\n", out);
    while (!ferror(out) && lines_next(&lines)) {
        if (lines_is_filler(lines.text->str))
            continue;
        struct perf_line line = perf_line_parse(lines.text->str);
        print_line(&line, out);
    }
    capture_damaged(capture, stream, lines.offset);
    lines_close(&lines);
    return true;
}

const struct format perf_format = {
    .name = "perf-script",
    .matches = matches,
    .read = read_capture,
    .print = print_records,
};
