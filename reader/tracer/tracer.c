#include "reader/tracer/tracer.h"

#include "base/text.h"
#include "reader/tracer/replay.h"

#include <inttypes.h>

/* A file cut inside the magic is claimed too, so that it is called cut short and not foreign. */
static bool matches(const uint8_t *bytes, size_t size) {
    return memcmp(bytes, TRACE_MAGIC, MIN(size, TRACE_MAGIC_BYTES)) == 0;
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    struct tracer_decoder decoder;
    if (!tracer_decoder_open(&decoder, stream, err))
        return false;
    tracer_replay(&decoder, capture);
    return true;
}

static void print_text(const char *field, struct trace_text text, FILE *out) {
    g_autoptr(GString) shown = g_string_new(NULL);
    if (g_str_equal(field, "build_id"))
        for (size_t i = 0; i < text.size; i++)
            g_string_append_printf(shown, "%02x", (uint8_t)text.bytes[i]);
    else
        text_append_utf8(shown, text.bytes, text.size);
    g_autofree char *printable = text_printable(shown->str);
    fprintf(out, " %s=%s", field, printable);
}

static void print_record(const struct trace_record *record, FILE *out) {
    static const char *const in_hex[] = {"address", "offset", "bias", NULL};
    if (record->tag >= TRACE_TAGS) {
        fprintf(out, "UNKNOWN tag=%d\n", record->tag);
        return;
    }
    const struct trace_layout *layout = &trace_layouts[record->tag];
    fputs(layout->name, out);
    for (size_t i = 0; i < layout->numbers; i++)
        fprintf(out, g_strv_contains(in_hex, layout->fields[i]) ? " %s=0x%" PRIx64 : " %s=%" PRIu64,
                layout->fields[i], record->numbers[i]);
    for (size_t i = 0; i < layout->texts; i++)
        print_text(layout->fields[layout->numbers + i], record->texts[i], out);
    fputc('\n', out);
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    struct tracer_decoder decoder;
    if (!tracer_decoder_open(&decoder, stream, err))
        return false;
    fprintf(out, "HEADER format_version=%d\n", decoder.version);
    struct trace_record record = decoder.run;
    do
        print_record(&record, out);
    while (record.tag != TRACE_END && !ferror(out) && tracer_next(&decoder, &record));
    tracer_decoder_finish(&decoder, &record, capture);
    return true;
}

const struct format tracer_format = {
    .name = "tracekit",
    .matches = matches,
    .read = read_capture,
    .print = print_records,
};
