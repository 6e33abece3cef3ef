/* The bytes of a `tracekit record` capture as records, whatever is then done with them. */
#pragma once

#include "reader/capture.h"
#include "tracer/format.h"

struct tracer_decoder {
    struct stream *stream;
    int version;
    struct trace_record run;
    uint64_t address; /* of the last block */
    struct trace_numbering numbering;
    uint64_t offset; /* of the last record that was begun */
};

/* Reads the header and the RUN record. */
MUST_CHECK bool tracer_decoder_open(struct tracer_decoder *decoder, struct stream *stream,
                                    struct error *err);

/* Says in the capture how it ended. `last` is the last record that was read. */
void tracer_decoder_finish(struct tracer_decoder *decoder, const struct trace_record *last,
                           struct capture *capture);

bool tracer_next_uncommon(struct tracer_decoder *decoder, struct trace_record *record);

/* False at the end of the data, or with a fault on the stream. Addresses come back whole, and a
 * numbered block as ALLOCATE and FREE with its number for an address; and a NEAR_NODE as a
 * NATIVE_NODE. Texts last until the next call. A tag from TRACE_TAGS up is of a record that was
 * passed over. */
static ALWAYS_INLINE bool tracer_next(struct tracer_decoder *decoder, struct trace_record *record) {
    struct stream *stream = decoder->stream;
    decoder->offset = stream_offset(stream);
    if (!stream_prepare(stream))
        return false;
    const uint8_t *at = stream->at;
    record->tag = *at++;
    if (record->tag == TRACE_BLOCK) {
        record->tag = TRACE_ALLOCATE;
        record->numbers[0] = ++decoder->numbering.newest;
    } else if (record->tag == TRACE_NEWEST_BLOCK) {
        record->tag = TRACE_ALLOCATE;
        record->numbers[0] = ++decoder->numbering.newest;
        record->numbers[1] = varint_read(&at);
        record->numbers[2] = decoder->numbering.nodes;
        record->numbers[3] = varint_read(&at);
        return stream_advance(stream, at);
    } else if (record->tag == TRACE_BLOCK_END) {
        record->tag = TRACE_FREE;
        record->numbers[0] = trace_find_end(&decoder->numbering, varint_read(&at));
    } else if (record->tag == TRACE_ALLOCATE || record->tag == TRACE_FREE) {
        record->numbers[0] = decoder->address =
            trace_after_step(decoder->address, varint_read(&at));
    } else {
        return tracer_next_uncommon(decoder, record);
    }
    if (record->tag == TRACE_ALLOCATE)
        for (size_t i = 1; i < trace_layouts[TRACE_ALLOCATE].numbers; i++)
            record->numbers[i] = varint_read(&at);
    return stream_advance(stream, at);
}
