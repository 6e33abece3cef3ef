#include "reader/jemalloc/jemalloc.h"

#include "base/text.h"
#include "model/limits.h"
#include "reader/io/lines.h"
#include "reader/io/scan.h"
#include "reader/jemalloc/maps.h"

#include <math.h>

#define SIGNATURE "heap_v2/"
#define ALL_THREADS UINT64_MAX

enum { IN_USE, ALLOCATED, KINDS }; /* the second is all zeros without opt.prof_accum */

static const char *const metric_names[KINDS][2] = {{METRIC_GO_IN_USE, METRIC_GO_OBJECTS_IN_USE},
                                                   {METRIC_GO_ALLOCATED, "alloc_objects"}};

/* A line such as `t3: 2: 4096 [0: 0]`: what was sampled. */
struct counts {
    uint64_t thread, objects[KINDS], bytes[KINDS];
    const char *name;
};

struct decoder {
    struct lines lines;
    struct capture *capture;
    FILE *out; /* if records are to be printed */
    uint64_t period;
    bool in_maps;
    struct maps maps;
    ARRAY(uint64_t) addresses;
    uint32_t native; /* the current stack; 0 in the header */
    struct counts total;
    ARRAY(struct counts) threads; /* of the current stack */
};

static bool matches(const uint8_t *bytes, size_t size) {
    g_auto(GStrv) lines = lines_preview(bytes, size);
    const char *first = lines[0];
    return first && scan_word(&first, SIGNATURE);
}

static bool scan_counts(const char *at, struct counts *counts) {
    counts->thread = ALL_THREADS;
    if (!scan_word(&at, "t") || !(scan_word(&at, "*") || scan_number(&at, 10, &counts->thread)))
        return false;
    for (size_t kind = 0; kind < KINDS; kind++)
        if (!scan_word(&at, kind == IN_USE ? ":" : "[") ||
            !scan_number(&at, 10, &counts->objects[kind]) || !scan_word(&at, ":") ||
            !scan_number(&at, 10, &counts->bytes[kind]))
            return false;
    if (!scan_word(&at, "]"))
        return false;
    counts->name = scan_blanks(at);
    return true;
}

/* A block of s bytes is sampled with the chance 1 - exp(-s / period). Like jeprof, this goes by the
 * stack's mean size, which jemalloc allows for in the numbers that it writes. */
static double scale_of(const struct decoder *decoder, size_t kind) {
    double objects = (double)decoder->total.objects[kind],
           bytes = (double)decoder->total.bytes[kind];
    return decoder->period && objects > 0 && bytes > 0
               ? -1 / expm1(-bytes / objects / (double)decoder->period)
               : 1;
}

static int64_t rounded(double value) {
    return value <= (double)LIMIT_METRIC_SUM ? llround(value) : INT64_MAX;
}

/* The same stack in the next thread. */
static void add_share(struct decoder *decoder, uint64_t thread, size_t kind, struct amount share) {
    struct capture *capture = decoder->capture;
    /* jemalloc numbers threads from 0, which here means that there are none. */
    struct context context = {.thread = capture_thread(capture, thread + 1)};
    uint32_t site =
        capture_site(capture, (struct capture_site){.context = capture_context(capture, context),
                                                    .native = decoder->native});
    uint16_t space = capture_metric(capture, metric_names[kind][0], "bytes", false);
    uint16_t objects = capture_metric(capture, metric_names[kind][1], "count", false);
    if (capture_sample(capture, decoder->lines.stream, site, objects, share.count, share.count))
        capture_sample(capture, decoder->lines.stream, site, space, share.value, share.count);
}

/* Shares the stack's estimate among its threads, so that the parts add up to it exactly. */
static void add_estimate(struct decoder *decoder, size_t kind) {
    double scale = scale_of(decoder, kind), sampled = 0;
    struct amount left = {rounded(scale * (double)decoder->total.bytes[kind]),
                          rounded(scale * (double)decoder->total.objects[kind])};
    for (size_t i = 0; i < decoder->threads.count; i++)
        sampled += (double)decoder->threads.items[i].bytes[kind];
    for (size_t i = 0; i < decoder->threads.count && !amount_is_zero(left); i++) {
        double bytes = (double)decoder->threads.items[i].bytes[kind];
        if (bytes == 0)
            continue;
        struct amount share = left;
        if (bytes < sampled)
            share = (struct amount){MIN(rounded((double)left.value * bytes / sampled), left.value),
                                    MIN(rounded((double)left.count * bytes / sampled), left.count)};
        add_share(decoder, decoder->threads.items[i].thread, kind, share);
        left = amount_minus(left, share);
        sampled -= bytes;
    }
    if (!amount_is_zero(left))
        add_share(decoder, ALL_THREADS, kind, left);
}

static void end_stack(struct decoder *decoder) {
    for (size_t kind = 0; kind < KINDS && decoder->native; kind++)
        add_estimate(decoder, kind);
    decoder->total = (struct counts){0};
    decoder->threads.count = 0;
}

static void begin_stack(struct decoder *decoder, const char *at) {
    struct native *native = &decoder->capture->native;
    end_stack(decoder);
    decoder->addresses.count = 0;
    for (uint64_t address; scan_number(&at, 16, &address);)
        array_push(&decoder->addresses, address);
    if (*scan_blanks(at))
        stream_invalid(decoder->lines.stream, "line %zu is a stack with a bad address",
                       decoder->lines.number);
    if (!capture_depth_allowed(decoder->lines.stream, decoder->addresses.count))
        return;
    struct native_stack stack = {.generation = native_generation(native)};
    for (size_t i = decoder->addresses.count; i-- > 0;) {
        array_push(&native->nodes,
                   (struct native_node){decoder->addresses.items[i], .parent = stack.node});
        stack.node = (uint32_t)native->nodes.count - 1;
    }
    decoder->native = table_intern(&native->stacks, &stack);
}

static void take_counts(struct decoder *decoder, struct counts counts) {
    struct capture *capture = decoder->capture;
    if (counts.thread == ALL_THREADS) {
        end_stack(decoder);
        decoder->total = counts;
    } else if (decoder->native) {
        array_push(&decoder->threads, counts);
    } else if (*counts.name) {
        uint32_t thread = capture_thread(capture, counts.thread + 1);
        capture->thread_names.items[thread] =
            capture_name(capture, counts.name, strlen(counts.name));
    }
}

/* The kind of record that the line is, or NULL. */
static const char *take_line(struct decoder *decoder, const char *line) {
    struct counts counts;
    if (scan_word(&line, SIGNATURE)) {
        stream_invalid(decoder->lines.stream,
                       "a second dump begins in line %zu; give each its own file",
                       decoder->lines.number);
        return "HEADER";
    }
    if (decoder->in_maps)
        return maps_take(&decoder->maps, decoder->capture, line) ? "MAPPING" : NULL;
    if (scan_word(&line, "MAPPED_LIBRARIES:")) {
        decoder->in_maps = true;
        return "MAPPINGS";
    }
    if (scan_word(&line, "@")) {
        begin_stack(decoder, line);
        return "STACK";
    }
    if (!scan_counts(line, &counts))
        return NULL;
    take_counts(decoder, counts);
    return "COUNTS";
}

static void read_body(struct decoder *decoder) {
    struct lines *lines = &decoder->lines;
    struct stream *stream = lines->stream;
    while (capture_within_limits(decoder->capture, stream) && lines_next(lines)) {
        const char *line = lines->text->str;
        if (lines_is_filler(line))
            continue;
        if (!lines->terminated && !g_str_has_suffix(line, "]")) {
            stream->fault = STREAM_ENDED;
            break;
        }
        const char *kind = take_line(decoder, line);
        if (!kind && !decoder->in_maps && scan_word(&line, "t"))
            stream_invalid(stream, "line %zu has bad counts", lines->number);
        else if (!kind)
            lines_skip(lines, lines->number);
        else if (decoder->out)
            text_print_line(decoder->out, "%s %s", kind, scan_blanks(line));
    }
    end_stack(decoder);
    if (!decoder->in_maps && !source_failure(stream->source))
        stream_invalid(stream, "the file is cut short before its list of mapped libraries");
}

/* jemalloc calls a dump PREFIX.PID.NUMBER.KIND.heap, and has neither number in it. */
static void read_file_name(const char *path, fact_list *facts) {
    g_auto(GStrv) parts =
        g_regex_split_simple("\\.([0-9]{1,9})\\.([0-9]{1,18})\\.(?:f|[imu][0-9]+)\\.heap",
                             text_basename(path), G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 3)
        return;
    facts_add(facts, FACT_PID, "%s", parts[1]);
    facts_add(facts, FACT_DUMP_NUMBER, "%s", parts[2]);
}

/* Every stack ends inside jemalloc, which may be linked into the program, under a prefix. */
static bool is_allocator(const struct catalog *catalog, uint32_t frame) {
    static const char *const entries[] = {
        "malloc",         "calloc",   "realloc",        "posix_memalign", "aligned_alloc",
        "memalign",       "valloc",   "pvalloc",        "mallocx",        "rallocx",
        "xallocx",        "smallocx", "malloc_default", "do_rallocx",     "prof_tctx_create",
        "prof_backtrace", NULL};
    const char *function = catalog_function(catalog, frame);
    scan_word(&function, "_rjem_");
    scan_word(&function, "je_");
    return g_strv_contains(entries, function) || g_str_has_prefix(function, "operator new") ||
           g_str_has_prefix(text_basename(catalog_module(catalog, frame)), "libjemalloc");
}

static void describe(struct decoder *decoder) {
    struct capture *capture = decoder->capture;
    fact_list *facts = &capture->facts;
    capture_metric(capture, metric_names[IN_USE][0], "bytes", false);
    capture_metric(capture, metric_names[IN_USE][1], "count", false);
    native_begin_generation(&capture->native);
    capture->native.by_file_offset = true;
    capture->native.is_allocator = is_allocator;
    facts_add_int(facts, FACT_FORMAT_VERSION, 2);
    facts_add(facts, FACT_DEFAULT_METRIC, METRIC_GO_IN_USE);
    facts_add_int(facts, FACT_PERIOD, (int64_t)decoder->period);
    facts_add(facts, FACT_PERIOD_TYPE, "space");
    facts_add(facts, FACT_PERIOD_UNIT, "bytes");
    facts_add_int(facts, FACT_NATIVE, 1);
    facts_add_int(facts, FACT_HIDES_SCAFFOLDING, 1);
    facts_add_int(facts, FACT_DECIMAL_THREADS, 1);
    facts_add_int(facts, FACT_UNDATED_DUMP, 1);
    read_file_name(decoder->lines.stream->path, facts);
}

static bool read_header(struct decoder *decoder) {
    struct lines *lines = &decoder->lines;
    while (lines_next(lines) && lines_is_filler(lines->text->str))
        continue;
    const char *at = lines->text->str;
    if (!lines->terminated && !lines->stream->fault)
        lines->stream->fault = STREAM_ENDED;
    if (!scan_word(&at, SIGNATURE) || !scan_number(&at, 10, &decoder->period) ||
        decoder->period > INT64_MAX || *scan_blanks(at))
        stream_invalid(lines->stream, "the sampling period is not a number");
    if (decoder->out && !lines->stream->fault)
        text_print_line(decoder->out, "HEADER format=jemalloc %s", lines->text->str);
    return !lines->stream->fault;
}

static bool decode(struct stream *stream, struct capture *capture, FILE *out, struct error *err) {
    struct decoder decoder = {.capture = capture, .out = out};
    lines_open(&decoder.lines, stream);
    bool ok = read_header(&decoder) || capture_unreadable(stream, "jemalloc's header", err);
    if (ok) {
        describe(&decoder);
        read_body(&decoder);
        maps_finish(&decoder.maps, capture);
        lines_finish(&decoder.lines, capture, "part of a jemalloc heap dump");
    }
    lines_close(&decoder.lines);
    array_free(&decoder.addresses);
    array_free(&decoder.threads);
    return ok;
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    return decode(stream, capture, NULL, err);
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    return format_print_by_decoding(decode, stream, capture, out, err);
}

const struct format jemalloc_format = {
    .name = "jemalloc",
    .matches = matches,
    .read = read_capture,
    .print = print_records,
};
