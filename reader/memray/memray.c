#include "reader/memray/memray.h"

#include "base/quantity.h"
#include "reader/memray/print.h"
#include "reader/memray/replay.h"

/* Before format 11 the header does not say, but the allocators in use do. */
static bool uses_pymalloc(const struct capture *capture) {
    for (size_t i = 0; i < capture->contexts.count; i++)
        if (allocator_family(capture->contexts.items[i].allocator) == FAMILY_PYMALLOC)
            return true;
    return false;
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    struct memray_decoder decoder;
    const struct memray_header *header = &decoder.header;
    bool opened = memray_decoder_open(&decoder, stream, &capture->facts, err);
    if (opened) {
        capture->traces_heap = !header->aggregated;
        capture->native.pairs_from_inside = header->version < 9;
        memray_replay(&decoder, capture);
        if (capture->ending == ENDING_COMPLETE)
            capture->duration_ns = (header->end_ms - header->start_ms) * NS_PER_MS;
        if (header->version < 11)
            facts_add_int(&capture->facts, FACT_PYMALLOC_TRACED, uses_pymalloc(capture));
    }
    memray_decoder_close(&decoder);
    return opened;
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    struct memray_decoder decoder;
    bool opened = memray_decoder_open(&decoder, stream, &capture->facts, err);
    if (opened)
        memray_print(&decoder, capture, out);
    memray_decoder_close(&decoder);
    return opened;
}

const struct format memray_format = {
    .name = "memray",
    .matches = memray_header_matches,
    .read = read_capture,
    .print = print_records,
};
