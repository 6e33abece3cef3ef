#include "reader/text/perf.h"

#include "base/quantity.h"
#include "base/text.h"
#include "reader/io/lines.h"
#include "reader/text/perf_events.h"
#include "reader/text/perf_frames.h"

#include <inttypes.h>

#define SNAPSHOT_NS (10 * NS_PER_MS)
#define WORD(word) (int)(word).size, (word).size ? (word).text : ""

/* perf's own warnings are often saved with its text, so one line in this many is enough. */
enum { MOST_LINES_PER_SIGN = 3 };

/* A sample whose frames may still be coming. */
struct sample {
    bool open, has_header;
    size_t bare_line; /* the number of its header, if that is one only if frames follow */
    bool has_own_frame, has_tabs;
    struct context context;
    uint32_t event;
    int64_t time_ns, period;
};

struct replay {
    struct lines lines;
    struct capture *capture;
    struct sample sample;
    struct perf_frames frames;
    struct perf_events events;
    int64_t first_ns, epoch_start_ns;
    int64_t lost_events;
    uint32_t pid;
    bool several_pids, has_frames, has_modules, has_call_graphs;
    bool has_full_headers, after_blank;
};

/* Whether nothing but perf would print the frame on this line. */
static bool is_sure_frame(const struct perf_line *line, const char *text) {
    bool has_path = line->has_module && (!line->module.size || strchr("/[", *line->module.text));
    return line->has_frame && (has_path || (line->aligned && (line->has_module || *text == '\t')));
}

/* Logs have a number, a time and a word with a colon too, but then go on in prose. */
static bool is_sure_header(const struct perf_line *line, bool frames_follow) {
    bool is_tracepoint = line->event.size && memchr(line->event.text, ':', line->event.size);
    bool has_fields = line->event.size && (line->tid || line->time_ns >= 0);
    if (frames_follow || line->aligned)
        return (has_fields || line->time_ns >= 0) && (!line->has_text || is_tracepoint);
    return line->event.size && line->time_ns >= 0 && line->has_tid &&
           (is_tracepoint || (!line->has_text && !line->has_frame));
}

/* Lines that would fit other text too count neither way while they are where perf puts them. */
static bool matches(const uint8_t *bytes, size_t size) {
    g_auto(GStrv) lines = lines_preview(bytes, size);
    size_t sure = 0, strange = 0;
    bool in_sample = false;
    for (char **text = lines; *text; text++) {
        struct perf_line line = perf_line_parse(*text);
        struct perf_line next = perf_line_parse(text[1] ? text[1] : "");
        bool frames_follow = next.type == PERF_FRAME ||
                             (next.type == PERF_BARE_SAMPLE && perf_line_to_frame(&next, text[1]));
        if (line.type == PERF_BARE_SAMPLE && in_sample)
            perf_line_to_frame(&line, *text);
        bool is_header = line.type == PERF_SAMPLE || line.type == PERF_BARE_SAMPLE;
        bool is_sure = line.type == PERF_SIDE_BAND || is_sure_frame(&line, *text) ||
                       (is_header && is_sure_header(&line, frames_follow));
        is_sure = is_sure && !strchr(*text, '\r');
        in_sample = is_sure || (in_sample && !is_header && line.type != PERF_UNKNOWN);
        sure += is_sure;
        strange += !in_sample;
    }
    return sure && sure * MOST_LINES_PER_SIGN >= sure + strange;
}

static uint32_t name_of(struct replay *replay, struct perf_word word) {
    return perf_name(replay->capture, word);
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

static void close_sample(struct replay *replay) {
    struct capture *capture = replay->capture;
    struct sample sample = replay->sample;
    replay->sample = (struct sample){.time_ns = -1, .period = -1};
    if (sample.bare_line && (replay->frames.chain.count == 0 || replay->has_full_headers)) {
        lines_skip(&replay->lines, sample.bare_line);
    } else if (sample.open) {
        if (replay->events.samples == 0) {
            replay->first_ns = sample.time_ns;
            replay->events.timed = sample.time_ns >= 0;
        }
        if (replay->events.timed)
            advance_clock(replay, MAX(sample.time_ns - replay->first_ns, 0));
        struct capture_site site = {.stack = perf_frames_stack(&replay->frames, &capture->catalog),
                                    .context = capture_context(capture, sample.context)};
        perf_events_add(&replay->events, capture, replay->lines.stream, capture_site(capture, site),
                        sample.event, sample.period);
    }
    replay->frames.chain.count = 0;
}

static void add_frame(struct replay *replay, const struct perf_line *line) {
    replay->has_frames = true;
    replay->has_modules |= line->has_module;
    perf_frames_add(&replay->frames, line, replay->capture, replay->lines.stream);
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

static void take_frame(struct replay *replay, const struct perf_line *line) {
    struct sample *sample = &replay->sample;
    bool has_tab = *replay->lines.text->str == '\t';
    if (sample->has_tabs && !has_tab && !line->has_module) /* a number after the call graph */
        return;
    /* Without headers and call graphs, each line is a sample; only call graphs have tabs. */
    if (!sample->has_header && !replay->has_call_graphs && !has_tab)
        close_sample(replay);
    replay->has_call_graphs |= has_tab;
    if (sample->has_own_frame) /* that was a tracepoint's text, or the leaf over again */
        replay->frames.chain.count = 0;
    sample->has_own_frame = false;
    sample->has_tabs |= has_tab;
    sample->open = true;
    add_frame(replay, line);
}

/* Whether a line now would be in the midst of a sample whose header left no doubt. */
static bool is_mid_sample(const struct replay *replay) {
    return replay->has_full_headers && !replay->after_blank;
}

static void take_line(struct replay *replay, const struct perf_line *line) {
    bool ends_frames =
        line->type == PERF_BLANK || line->type == PERF_COMMENT || line->type == PERF_DETAIL;
    if (ends_frames) {
        if (!replay->sample.has_header)
            close_sample(replay);
    } else if (line->type == PERF_FRAME) {
        take_frame(replay, line);
    } else if (line->type == PERF_SOURCE && replay->frames.chain.count) {
        struct frame *frame = &array_last(&replay->frames.chain).frame;
        frame->flags |= line->inlined ? FRAME_INLINED : 0;
        if (line->file.size) {
            frame->file = name_of(replay, line->file);
            frame->line = line->line;
        }
    } else if (line->type == PERF_SOURCE || line->type == PERF_UNKNOWN ||
               (line->type == PERF_BARE_SAMPLE && is_mid_sample(replay))) {
        lines_skip(&replay->lines, replay->lines.number);
    } else {
        close_sample(replay);
        replay->has_full_headers |= line->type == PERF_SAMPLE;
        if (line->type != PERF_SIDE_BAND)
            open_sample(replay, line);
    }
    replay->after_blank = ends_frames;
}

/* perf ends every line, but `$(perf script)` and editors drop the last newline. A line without one
 * is whole only if it has all that the lines before it had. */
static bool is_cut(const struct replay *replay, const struct perf_line *line, const char *text) {
    if (replay->lines.terminated)
        return false;
    if (source_failure(replay->lines.stream->source))
        return true;
    if (line->has_frame)
        return replay->has_modules && !line->has_module;
    if (line->type == PERF_SAMPLE)
        return replay->has_frames || !replay->events.samples || !line->event.size;
    if (line->type == PERF_BLANK)
        return *text == '\t';
    return line->type == PERF_UNKNOWN || line->type == PERF_BARE_SAMPLE;
}

/* `perf script --show-lost-events` prints how many events the kernel dropped. */
static void count_lost(struct replay *replay, const char *text) {
    static const char words[] = "PERF_RECORD_LOST lost ";
    const char *found = strstr(text, words);
    uint64_t count = found ? g_ascii_strtoull(found + strlen(words), NULL, 10) : 0;
    replay->lost_events += (int64_t)MIN(count, (uint64_t)(INT64_MAX - replay->lost_events));
}

static void read_lines(struct replay *replay) {
    struct stream *stream = replay->lines.stream;
    while (capture_within_limits(replay->capture, stream) && lines_next(&replay->lines)) {
        const char *text = replay->lines.text->str;
        struct perf_line line = perf_line_parse(text);
        if (line.type == PERF_BARE_SAMPLE && is_mid_sample(replay) && !replay->has_call_graphs)
            perf_line_to_frame(&line, text);
        if (is_cut(replay, &line, text)) {
            if (*text != '\t' && line.type != PERF_FRAME)
                close_sample(replay);
            stream->fault = MAX(stream->fault, STREAM_ENDED);
            return;
        }
        take_line(replay, &line);
        if (line.type == PERF_SIDE_BAND)
            count_lost(replay, text);
        if (!replay->lines.terminated && !line.has_module &&
            (line.has_frame || line.type == PERF_SOURCE))
            facts_add(&replay->capture->facts, FACT_WARNING,
                      "the last line has no newline; if the file was cut short, the last sample "
                      "is wrong");
    }
    if (!stream->fault && !source_failure(stream->source))
        close_sample(replay);
}

static void add_facts(const struct replay *replay, fact_list *facts) {
    facts_add_int(facts, FACT_DECIMAL_THREADS, 1);
    if (replay->pid && !replay->several_pids)
        facts_add(facts, FACT_PID, "%s", names_text(&replay->capture->catalog.names, replay->pid));
    if (replay->lost_events)
        facts_add(facts, FACT_WARNING, "perf lost %s while recording, so busy code is undercounted",
                  quantity_counted(replay->lost_events, "event").text);
    perf_events_add_facts(&replay->events, replay->capture);
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    struct replay replay = {.capture = capture, .sample = {.time_ns = -1, .period = -1}};
    lines_open(&replay.lines, stream);
    read_lines(&replay);
    add_facts(&replay, &capture->facts);
    bool damaged = lines_finish(&replay.lines, capture, "part of a sample");
    lines_close(&replay.lines);
    perf_frames_free(&replay.frames);
    if (replay.events.samples)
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
