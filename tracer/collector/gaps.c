#include "tracer/collector/gaps.h"

#include "base/text.h"

void gaps_warn(const struct gaps *gaps, const char *path) {
    for (enum trace_gap kind = 0; kind < TRACE_GAPS; kind++) {
        if (gaps->counts[kind] > 0 && kind != TRACE_GAP_COMMANDS &&
            trace_gap_effects[kind] != TRACE_ONLY_COUNTS) {
            g_autofree char *text = gaps->describe(kind, gaps->counts[kind]);
            text_print_line(stderr, "tracekit: warning: %s: %s", path, text);
        }
    }
}

void gaps_write(const struct gaps *gaps, struct writer *writer) {
    for (enum trace_gap kind = 0; kind < TRACE_GAPS; kind++) {
        if (gaps->counts[kind] > 0) {
            g_autofree char *text = gaps->describe(kind, gaps->counts[kind]);
            writer_add_record(
                writer,
                &(struct trace_record){TRACE_GAP, .numbers = {kind, (uint64_t)gaps->counts[kind]},
                                       .texts = {{text, strlen(text)}}});
        }
    }
}
