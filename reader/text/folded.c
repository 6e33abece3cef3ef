#include "reader/text/folded.h"

#include "base/quantity.h"
#include "base/setting.h"
#include "base/text.h"
#include "model/limits.h"
#include "reader/io/lines.h"
#include "reader/text/fractions.h"
#include "reader/text/spelling.h"

#include <inttypes.h>

#define DIGITS "0123456789"
#define PROCESS_PREFIX "process "

enum { SAMPLES, BEFORE, CHANGE, AFTER, METRICS };

static const char *const metric_names[METRICS] = {METRIC_SAMPLES, "before", "change", "after"};

struct decoder {
    struct lines lines;
    enum folded_shape shape;
    bool cut, may_be_cut;
    /* The line, without its last number, and how long it is without the one before that too. */
    char *stack;
    size_t diff_size;
    bool has_before;
    struct folded_count count, before;
};

struct spelt {
    uint32_t frame, thread;
};

struct replay {
    struct decoder decoder;
    struct capture *capture;
    ARRAY(struct spelt) by_text;
    struct fractions fractions[METRICS];
    bool has_callers;
};

static void open_decoder(struct decoder *decoder, struct stream *stream) {
    size_t size = MIN(stream_available(stream), FORMAT_DETECTION_BYTES);
    *decoder = (struct decoder){.shape = folded_shape_of(stream->at, size)};
    lines_open(&decoder->lines, stream);
}

static bool split_line(struct decoder *decoder, char *line) {
    size_t size = strlen(line);
    if (!folded_take_count(line, &size, &decoder->count))
        return false;
    line[size] = '\0';
    decoder->has_before =
        decoder->shape != FOLDED_PLAIN && folded_take_count(line, &size, &decoder->before);
    if (decoder->shape == FOLDED_DIFF)
        line[size] = '\0';
    size_t indent = MIN(strspn(line, " \t"), size);
    decoder->stack = line + indent;
    decoder->diff_size = size - indent;
    return decoder->has_before || decoder->shape != FOLDED_DIFF;
}

static bool next_stack(struct decoder *decoder) {
    while (lines_next(&decoder->lines)) {
        char *line = decoder->lines.text->str;
        bool is_ruby_class = g_str_has_prefix(line, "#<"); /* and not a comment */
        if (lines_is_filler(line) && !is_ruby_class)
            continue;
        if (!decoder->lines.terminated && source_failure(decoder->lines.stream->source))
            break;
        if (split_line(decoder, line)) {
            decoder->may_be_cut = !decoder->lines.terminated;
            return true;
        }
        decoder->cut = !decoder->lines.terminated;
        if (!decoder->cut)
            lines_skip(&decoder->lines, decoder->lines.number);
    }
    return false;
}

static void close_decoder(struct decoder *decoder, struct capture *capture) {
    if (!lines_finish(&decoder->lines, capture, "of the form `frame;frame COUNT`") && decoder->cut)
        capture_killed(capture, "the last line has no count, so the file was probably cut short");
    if (decoder->may_be_cut)
        facts_add(&capture->facts, FACT_WARNING,
                  "the last line has no newline; if the file was cut short, its count is wrong");
    lines_close(&decoder->lines);
}

/* The digits of py-spy's `process 12:"command line"`, or 0. */
static size_t pid_length(const char *frame) {
    if (*frame != *PROCESS_PREFIX || !g_str_has_prefix(frame, PROCESS_PREFIX))
        return 0;
    size_t digits = strspn(frame + strlen(PROCESS_PREFIX), DIGITS);
    return strncmp(frame + strlen(PROCESS_PREFIX) + digits, ":\"", 2) == 0 ? digits : 0;
}

/* The end of a process frame: its closing quote, since py-spy leaves semicolons in it unescaped. */
static const char *end_of_process(const char *frame) {
    const char *end = strstr(strchr(frame, '"') + 1, "\";");
    return end ? end + 1 : frame + strlen(frame);
}

static struct spelt look_up(struct replay *replay, const char *text, size_t size) {
    struct capture *capture = replay->capture;
    uint32_t name = capture_name(capture, text, size);
    if (name >= replay->by_text.count)
        array_resize(&replay->by_text, (size_t)name + 1);
    struct spelt *spelt = &replay->by_text.items[name];
    if (spelt->frame == FRAME_NONE) {
        text = names_text(&capture->catalog.names, name);
        spelt->thread = spelling_folded_thread(capture, text);
        spelt->frame =
            catalog_frame(&capture->catalog, spelt->thread ? (struct frame){.function = name}
                                                           : spelling_folded_frame(capture, text));
    }
    return *spelt;
}

static uint32_t site_of(struct replay *replay, const char *at) {
    struct capture *capture = replay->capture;
    struct context context = {0};
    uint32_t stack = STACK_EMPTY;
    for (size_t depth = 1; *at && capture_depth_allowed(replay->decoder.lines.stream, depth);) {
        size_t digits = pid_length(at);
        const char *end = digits ? end_of_process(at) : strchrnul(at, ';');
        if (digits) {
            struct label pid = {.key = names_intern(&capture->catalog.names, LABEL_PID),
                                .value =
                                    capture_name(capture, at + strlen(PROCESS_PREFIX), digits)};
            context.labels = capture_label(capture, pid);
        }
        if (end > at) {
            struct spelt spelt = look_up(replay, at, (size_t)(end - at));
            context.thread = spelt.thread ? spelt.thread : context.thread;
            stack = stacks_push(&capture->catalog.stacks, stack, spelt.frame);
            depth++;
        }
        at = *end ? end + 1 : end;
    }
    return capture_site(capture, (struct capture_site){
                                     .stack = stack, .context = capture_context(capture, context)});
}

static void add_count(struct replay *replay, uint32_t site, uint16_t metric,
                      struct folded_count count) {
    struct stream *stream = replay->decoder.lines.stream;
    if (stream->fault || !capture_within_limits(replay->capture, stream))
        return;
    int64_t value = fractions_round(&replay->fractions[metric], site, count);
    capture_sample(replay->capture, stream, site, metric, value, value);
}

static void take_stack(struct replay *replay) {
    struct decoder *decoder = &replay->decoder;
    struct folded_count after = decoder->count, before = decoder->before;
    uint32_t site = site_of(replay, decoder->stack);
    replay->has_callers = replay->has_callers || strchr(decoder->stack, ';');
    add_count(replay, site, SAMPLES, after);
    if (!decoder->has_before)
        return;
    if (decoder->shape == FOLDED_EITHER) {
        decoder->stack[decoder->diff_size] = '\0';
        site = site_of(replay, decoder->stack);
    }
    add_count(replay, site, AFTER, after);
    add_count(replay, site, BEFORE, before);
    struct folded_count change = {.fraction = after.fraction - before.fraction};
    if (__builtin_sub_overflow(after.whole, before.whole, &change.whole))
        change = (struct folded_count){.whole = INT64_MAX}; /* past the limit on sums */
    add_count(replay, site, CHANGE, change);
}

static void warn_of_two_counts(enum folded_shape shape, fact_list *facts) {
    const char *metric = setting_name(SETTING_METRIC);
    if (shape == FOLDED_DIFF)
        facts_add(facts, FACT_WARNING,
                  "each line has two counts, taken as before and after: `samples` is the "
                  "second, and there are also %s before and %s change",
                  metric, metric);
    else if (shape == FOLDED_EITHER)
        facts_add(facts, FACT_WARNING,
                  "each line ends in two numbers, and the first is taken as part of the "
                  "frame; if they are a diff, use %s before, after or change",
                  metric);
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    struct replay replay = {.capture = capture};
    open_decoder(&replay.decoder, stream);
    size_t metrics = replay.decoder.shape == FOLDED_PLAIN ? 1 : METRICS;
    for (size_t i = 0; i < metrics; i++)
        capture_metric(capture, metric_names[i], "count", false);
    warn_of_two_counts(replay.decoder.shape, &capture->facts);
    size_t stacks = 0;
    while (!stream->fault && next_stack(&replay.decoder)) {
        take_stack(&replay);
        stacks += !stream->fault;
    }
    facts_add_int(&capture->facts, FACT_DECIMAL_THREADS, 1);
    if (!replay.has_callers)
        facts_add(&capture->facts, FACT_WARNING,
                  "read as folded stacks, though no line has a caller; it may be another kind of "
                  "list of names and numbers");
    fractions_finish(replay.fractions, metrics, capture, stream);
    close_decoder(&replay.decoder, capture);
    array_free(&replay.by_text);
    if (stacks == 0 && capture->ending == ENDING_DAMAGED)
        return error_set(err, "%s: %s", stream->path,
                         facts_text(&capture->facts, FACT_ENDING_DETAIL));
    return stacks || error_set(err, "%s: no line is a folded stack with a count", stream->path);
}

static void print_count(const char *name, struct folded_count count, FILE *out) {
    if (count.fraction != 0)
        fprintf(out, " %s=%.15g", name, (double)count.whole + count.fraction);
    else
        fprintf(out, " %s=%" PRId64, name, count.whole);
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    (void)err;
    struct decoder decoder;
    open_decoder(&decoder, stream);
    fputs("HEADER format=folded\n", out);
    while (!ferror(out) && next_stack(&decoder)) {
        fputs("SAMPLE", out);
        if (decoder.shape == FOLDED_DIFF)
            print_count("before", decoder.before, out);
        print_count("count", decoder.count, out);
        text_print_line(out, " stack=%s", decoder.stack);
    }
    close_decoder(&decoder, capture);
    return true;
}

const struct format folded_format = {
    .name = "folded",
    .matches = folded_matches,
    .read = read_capture,
    .print = print_records,
};
