#include "reader/vmprof/vmprof.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/limits.h"
#include "reader/vmprof/code.h"

#include <inttypes.h>

enum { SAMPLES_PER_SNAPSHOT = 4, MOST_METADATA = 64 };

struct replay {
    struct vmprof_decoder decoder;
    struct vmprof_code code;
    struct capture *capture;
    uint16_t samples_metric, jit_metric;
    int64_t records, samples, jit_samples, rss_bytes, start_ns, metadata;
};

/* Samples have no times, so the clock counts them, and is scaled to the duration at the end. */
static void emit_snapshot(struct replay *replay) {
    capture_emit(replay->capture, (struct event){.kind = EVENT_SNAPSHOT,
                                                 .time_ns = replay->samples,
                                                 .size = replay->rss_bytes});
    replay->rss_bytes = 0;
}

static void take_sample(struct replay *replay) {
    const struct vmprof_decoder *decoder = &replay->decoder;
    struct capture *capture = replay->capture;
    bool in_jit;
    uint32_t stack = vmprof_code_stack(&replay->code, decoder, &in_jit);
    if (stack == STACK_EMPTY && decoder->version == 0)
        return;
    struct context context = {.thread = capture_thread(capture, decoder->thread)};
    uint32_t site =
        capture_site(capture, (struct capture_site){.stack = stack,
                                                    .context = capture_context(capture, context)});
    int64_t count = (int64_t)decoder->count;
    if (!capture_sample(capture, decoder->stream, site, replay->samples_metric, count, count))
        return;
    replay->samples += count;
    if (in_jit && capture_sample(capture, decoder->stream, site, replay->jit_metric, count, count))
        replay->jit_samples += count;
    if (decoder->rss_kib <= LIMIT_BLOCK_BYTES / 1024)
        replay->rss_bytes = MAX(replay->rss_bytes, (int64_t)decoder->rss_kib * 1024);
    if (++replay->records % SAMPLES_PER_SNAPSHOT == 0)
        emit_snapshot(replay);
}

static void take_record(struct replay *replay) {
    const struct vmprof_decoder *decoder = &replay->decoder;
    fact_list *facts = &replay->capture->facts;
    switch (decoder->marker) {
    case VMPROF_SAMPLE:
        take_sample(replay);
        break;
    case VMPROF_START_TIME:
        replay->start_ns = decoder->time_ns;
        break;
    case VMPROF_TRAILER:
        if (replay->start_ns)
            replay->capture->duration_ns = MAX(decoder->time_ns - replay->start_ns, 0);
        break;
    case VMPROF_METADATA:
        if (replay->metadata++ >= MOST_METADATA)
            break;
        if (g_str_equal(decoder->key->str, "argv"))
            facts_add(facts, FACT_COMMAND, "%s", decoder->text->str);
        else
            facts_add(facts, "metadata", "%s: %s", decoder->key->str, decoder->text->str);
        break;
    default:
        vmprof_code_name(&replay->code, decoder, replay->capture);
    }
}

static bool within_limits(struct replay *replay) {
    struct stream *stream = replay->decoder.stream;
    return MAX(replay->code.stacks.count, replay->code.named_ids.count) <= LIMIT_ROWS
               ? capture_within_limits(replay->capture, stream)
               : stream_invalid(stream, "more than the limit of %s stack nodes or names",
                                quantity_count(LIMIT_ROWS).text);
}

static void add_facts(const struct replay *replay, fact_list *facts) {
    const struct vmprof_decoder *decoder = &replay->decoder;
    facts_add_int(facts, FACT_FORMAT_VERSION, decoder->version);
    facts_add_int(facts, FACT_NATIVE, (decoder->mode & VMPROF_NATIVE) != 0);
    if (replay->start_ns)
        facts_add_int(facts, FACT_START_NS, replay->start_ns);
    facts_add_int(facts, FACT_PERIOD, (int64_t)MIN(decoder->period_us, INT32_MAX) * 1000);
    facts_add(facts, FACT_PERIOD_TYPE, decoder->mode & VMPROF_REAL_TIME ? "wall" : "cpu");
    facts_add(facts, FACT_PERIOD_UNIT, "nanoseconds");
    facts_add(facts, "interpreter", "%s", decoder->interpreter->str);
    facts_add(facts, "line_numbers",
              decoder->mode & VMPROF_LINES ? "the line being run" : "each function's first");
    if (decoder->mode & VMPROF_TAGGED && replay->samples)
        facts_add(facts, "in_JIT_code", "at least %s of the samples",
                  quantity_share(replay->jit_samples, replay->samples).text);
    if (replay->capture->duration_ns)
        facts_add(facts, "times", "estimated: the samples are spread evenly over the run");
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    struct replay replay = {.capture = capture};
    bool opened = vmprof_open(&replay.decoder, stream, err);
    if (opened) {
        vmprof_code_init(&replay.code);
        capture->evenly_timed = true;
        replay.samples_metric = capture_metric(capture, METRIC_SAMPLES, "count", true);
        if (replay.decoder.mode & VMPROF_TAGGED)
            replay.jit_metric = capture_metric(capture, METRIC_JIT_SAMPLES, "count", true);
        while (within_limits(&replay) && vmprof_next(&replay.decoder))
            take_record(&replay);
        if (replay.records % SAMPLES_PER_SNAPSHOT)
            emit_snapshot(&replay);
        vmprof_finish(&replay.decoder, capture);
        vmprof_code_resolve(&replay.code, &replay.decoder, capture);
        add_facts(&replay, &capture->facts);
        vmprof_code_free(&replay.code);
    }
    vmprof_close(&replay.decoder);
    return opened;
}

static void print_sample(const struct vmprof_decoder *decoder, FILE *out) {
    bool pairs = decoder->mode & (VMPROF_LINES | VMPROF_TAGGED);
    fprintf(out, "SAMPLE count=%" PRIu64 " thread=0x%" PRIx64, decoder->count, decoder->thread);
    if (decoder->mode & VMPROF_MEMORY)
        fprintf(out, " rss_kib=%" PRIu64, decoder->rss_kib);
    fputs(" stack=", out);
    for (size_t i = 0; i < decoder->entries.count; i += 1 + pairs) {
        fputs(i ? "," : "", out);
        if (pairs)
            fprintf(out, "%" PRId64 ":", (int64_t)decoder->entries.items[i]);
        fprintf(out, "0x%" PRIx64, decoder->entries.items[i + pairs]);
    }
    fputc('\n', out);
}

static void print_record(const struct vmprof_decoder *decoder, FILE *out) {
    switch (decoder->marker) {
    case VMPROF_SAMPLE:
        print_sample(decoder, out);
        break;
    case VMPROF_START_TIME:
    case VMPROF_TRAILER:
        fprintf(out, "%s time_ns=%" PRId64 "\n",
                decoder->marker == VMPROF_TRAILER ? "TRAILER" : "START", decoder->time_ns);
        break;
    case VMPROF_METADATA:
        text_print_line(out, "METADATA key=%s value=%s", decoder->key->str, decoder->text->str);
        break;
    default:
        text_print_line(out, "%s id=0x%" PRIx64 " name=%s",
                        decoder->marker == VMPROF_CODE_NAME ? "CODE" : "NATIVE", decoder->id,
                        decoder->text->str);
    }
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    struct vmprof_decoder decoder;
    bool opened = vmprof_open(&decoder, stream, err);
    if (opened) {
        text_print_line(
            out, "HEADER format=vmprof version=%u mode=0x%x period_us=%" PRIu64 " interpreter=%s",
            decoder.version, decoder.mode, decoder.period_us, decoder.interpreter->str);
        while (!ferror(out) && vmprof_next(&decoder))
            print_record(&decoder, out);
        if (!ferror(out))
            vmprof_finish(&decoder, capture);
    }
    vmprof_close(&decoder);
    return opened;
}

const struct format vmprof_format = {
    .name = "vmprof",
    .matches = vmprof_matches,
    .read = read_capture,
    .print = print_records,
};
