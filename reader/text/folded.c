#include "reader/text/folded.h"

#include "base/quantity.h"
#include "base/text.h"
#include "reader/limits.h"
#include "reader/lines.h"
#include "reader/text/spelling.h"

#include <inttypes.h>
#include <math.h>

#define DIGITS "0123456789"
#define PROCESS_PREFIX "process "

enum { AFTER, BEFORE, CHANGE, COLUMNS = 2 };

struct count {
    int64_t whole;
    double fraction;
};

struct decoder {
    struct lines lines;
    size_t columns; /* 2 in a differential file, whose lines end in a count before and one after */
    bool cut, may_be_cut;
    struct count counts[COLUMNS];
    char *stack;
};

struct spelt {
    uint32_t frame, thread;
};

struct replay {
    struct decoder decoder;
    struct capture *capture;
    ARRAY(struct spelt) by_text;
    double carried[COLUMNS]; /* what rounding has left over, so that the total stays right */
    bool rounded;
};

/* Cuts the last word off the line, if it is a number with a space before it. */
static bool take_count(char *line, struct count *count) {
    char *end = line + strlen(line);
    while (end > line && g_ascii_isspace(end[-1]))
        end--;
    char *start = end;
    while (start > line && !g_ascii_isspace(start[-1]))
        start--;
    const char *digits = start + (*start == '-' || *start == '+');
    const char *point = digits + strspn(digits, DIGITS);
    if (start == line || point == digits ||
        (*point == '.' ? point + 1 + strspn(point + 1, DIGITS) : point) != end)
        return false;
    /* One that is out of range comes back as the largest, and is then past the limit on sums. */
    count->whole = g_ascii_strtoll(start, NULL, 10);
    count->fraction = *point == '.' ? g_ascii_strtod(point, NULL) * (*start == '-' ? -1 : 1) : 0;
    *start = '\0';
    return true;
}

struct survey {
    size_t lines, valid, paired, nested;
};

static struct survey survey(const uint8_t *bytes, size_t size) {
    g_auto(GStrv) lines = lines_preview(bytes, size);
    struct survey found = {0};
    for (char **line = lines; *line; line++, found.lines++) {
        struct count count;
        bool fills_preview = strlen(*line) > FORMAT_DETECTION_BYTES / 2 && strchr(*line, ';');
        if (strchr(*line, '\r') || !(take_count(*line, &count) || fills_preview))
            continue;
        found.valid++;
        found.nested += strchr(*line, ';') != NULL;
        found.paired += take_count(*line, &count);
    }
    return found;
}

/* Any text has a line or two that end in a number, so that alone is not enough. */
static bool matches(const uint8_t *bytes, size_t size) {
    struct survey found = survey(bytes, size);
    if (found.nested)
        return found.valid * 4 >= found.lines;
    return found.valid && found.valid == found.lines && memchr(bytes, '\n', size);
}

static void open_decoder(struct decoder *decoder, struct stream *stream) {
    struct survey found = survey(stream->at, MIN(stream_available(stream), FORMAT_DETECTION_BYTES));
    *decoder = (struct decoder){.columns = found.paired == found.valid && found.nested ? 2 : 1};
    lines_open(&decoder->lines, stream);
}

static bool next_stack(struct decoder *decoder) {
    while (lines_next(&decoder->lines)) {
        char *line = decoder->lines.text->str;
        bool is_ruby_class = g_str_has_prefix(line, "#<"); /* and not a comment */
        if (lines_is_filler(line) && !is_ruby_class)
            continue;
        if (!decoder->lines.terminated && source_failure(decoder->lines.stream->source))
            break;
        if (take_count(line, &decoder->counts[AFTER]) &&
            (decoder->columns == 1 || take_count(line, &decoder->counts[BEFORE]))) {
            decoder->stack = g_strstrip(line);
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

/* py-spy does not escape a semicolon in a command line. */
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

static int64_t rounded_count(struct replay *replay, size_t column) {
    struct count count = replay->decoder.counts[column];
    double owed = replay->carried[column] + count.fraction;
    double paid = count.fraction != 0 ? round(owed) : 0;
    replay->carried[column] = owed - paid;
    replay->rounded |= count.fraction != 0;
    return count.whole + (int64_t)paid;
}

static void take_stack(struct replay *replay) {
    struct stream *stream = replay->decoder.lines.stream;
    uint32_t site = site_of(replay, replay->decoder.stack);
    int64_t values[] = {[AFTER] = rounded_count(replay, AFTER),
                        [BEFORE] = rounded_count(replay, BEFORE),
                        [CHANGE] = 0};
    values[CHANGE] = values[AFTER] - values[BEFORE];
    if (!capture_within_limits(replay->capture, stream))
        return;
    size_t metrics = replay->decoder.columns == 1 ? 1 : G_N_ELEMENTS(values);
    for (size_t i = 0; i < metrics && !stream->fault; i++)
        capture_sample(replay->capture, stream, site, (uint16_t)i, values[i], values[i]);
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    struct replay replay = {.capture = capture};
    open_decoder(&replay.decoder, stream);
    capture_metric(capture, METRIC_SAMPLES, "count", false);
    if (replay.decoder.columns == 2) {
        capture_metric(capture, "before", "count", false);
        capture_metric(capture, "change", "count", false);
        facts_add(&capture->facts, FACT_WARNING,
                  "each line has two counts, taken as before and after: `samples` is the second, "
                  "and there are also --metric before and --metric change");
    }
    size_t stacks = 0;
    while (!stream->fault && next_stack(&replay.decoder)) {
        take_stack(&replay);
        stacks += !stream->fault;
    }
    facts_add_int(&capture->facts, FACT_DECIMAL_THREADS, 1);
    if (replay.rounded)
        facts_add(&capture->facts, FACT_WARNING,
                  "counts with a decimal point were rounded to whole numbers");
    close_decoder(&replay.decoder, capture);
    array_free(&replay.by_text);
    if (stacks == 0 && capture->ending == ENDING_DAMAGED)
        return error_set(err, "%s: %s", stream->path,
                         facts_text(&capture->facts, FACT_ENDING_DETAIL));
    return stacks || error_set(err, "%s: no line is a folded stack with a count", stream->path);
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    (void)err;
    struct decoder decoder;
    open_decoder(&decoder, stream);
    fputs("HEADER format=folded\n", out);
    while (!ferror(out) && next_stack(&decoder)) {
        fputs("SAMPLE", out);
        for (size_t i = decoder.columns; i-- > 0;) {
            struct count count = decoder.counts[i];
            fputs(i == BEFORE ? " before=" : " count=", out);
            if (count.fraction != 0)
                fprintf(out, "%.15g", (double)count.whole + count.fraction);
            else
                fprintf(out, "%" PRId64, count.whole);
        }
        text_print_line(out, " stack=%s", decoder.stack);
    }
    close_decoder(&decoder, capture);
    return true;
}

const struct format folded_format = {
    .name = "folded",
    .matches = matches,
    .read = read_capture,
    .print = print_records,
};
