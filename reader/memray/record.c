#include "reader/memray/record.h"

#include "base/quantity.h"

/* Tags that mean the same in every format from 7 on, aggregated or not. */
enum {
    TAG_NATIVE_NODE = 5,
    TAG_MAP_START = 6,
    TAG_IMAGE = 7,
    TAG_SEGMENT = 8,
    TAG_THREAD_NAME = 10,
    TAG_THREAD_SWITCH = 12,
    TAG_CODE = 14, /* from format 12 */
};

static void number_allocators(struct memray_decoder *decoder) {
    static const struct {
        uint8_t allocator, in_6, in_7, in_12;
    } numbers[] = {
        {ALLOCATOR_MALLOC, 1, 1, 6},           {MEMRAY_FREE, 2, 2, 5},
        {ALLOCATOR_CALLOC, 3, 3, 8},           {ALLOCATOR_REALLOC, 4, 4, 7},
        {ALLOCATOR_POSIX_MEMALIGN, 5, 5, 9},   {ALLOCATOR_ALIGNED_ALLOC, 0, 6, 10},
        {ALLOCATOR_MEMALIGN, 6, 7, 11},        {ALLOCATOR_VALLOC, 7, 8, 12},
        {ALLOCATOR_PVALLOC, 8, 9, 13},         {ALLOCATOR_MMAP, 9, 10, 14},
        {MEMRAY_MUNMAP, 10, 11, 15},           {ALLOCATOR_PYMALLOC_MALLOC, 0, 12, 2},
        {ALLOCATOR_PYMALLOC_CALLOC, 0, 13, 3}, {ALLOCATOR_PYMALLOC_REALLOC, 0, 14, 4},
        {MEMRAY_PYMALLOC_FREE, 0, 15, 1},
    };
    int32_t version = decoder->header.version;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        uint8_t before_12 = version == 6 ? numbers[i].in_6 : numbers[i].in_7;
        decoder->allocators[version >= 12 ? numbers[i].in_12 : before_12] = numbers[i].allocator;
    }
    decoder->allocators[0] = ALLOCATOR_NONE;
}

bool memray_decoder_open(struct memray_decoder *decoder, struct stream *stream, fact_list *facts,
                         struct error *err) {
    *decoder = (struct memray_decoder){.stream = stream,
                                       .name = g_string_new(NULL),
                                       .file = g_string_new(NULL),
                                       .line_table = g_string_new(NULL)};
    if (!memray_header_read(stream, &decoder->header, facts, err))
        return false;
    int32_t version = decoder->header.version;
    if (version > 6 && !decoder->header.aggregated)
        decoder->layout = version < 12             ? MEMRAY_NIBBLES
                          : decoder->header.native ? MEMRAY_CACHED_NATIVE
                                                   : MEMRAY_CACHED;
    number_allocators(decoder);
    /* Formats 6 and 7 have no trailer to shield the zeros that their last record may end in. */
    if (version >= 8)
        stream_trim_padding(stream);
    return true;
}

void memray_decoder_close(struct memray_decoder *decoder) {
    g_string_free(decoder->name, TRUE);
    g_string_free(decoder->file, TRUE);
    g_string_free(decoder->line_table, TRUE);
}

void memray_decoder_finish(struct memray_decoder *decoder, struct capture *capture, uint64_t offset,
                           bool saw_trailer, uint64_t events) {
    struct stream *stream = decoder->stream;
    const struct memray_header *header = &decoder->header;
    bool ended_cleanly = header->event_count > 0 || header->aggregated;
    if (header->version < 8 && !stream->fault)
        saw_trailer = events >= header->event_count && (ended_cleanly || events == 0) &&
                      !decoder->segments_due;
    stream_trim_padding(stream);
    if (!stream->fault && stream_prepare(stream))
        stream_invalid(stream, "the file is corrupt: data follows the end of the records");
    const struct source *failed = source_failure(stream->source);
    if (saw_trailer && !stream->fault && !stream->data_after_padding &&
        (!failed || failed->cut_short)) /* only padding is missing */
        return;
    if (stream->fault != STREAM_INVALID)
        stream->fault = ended_cleanly && !saw_trailer ? STREAM_ENDED : STREAM_GOOD;
    if (capture_damaged(capture, stream, offset))
        return;
    capture_killed(capture, "the process was killed, left through os._exit() or is still running");
    facts_add_int(&capture->facts, FACT_MAY_BE_CHILD, true);
    if (!stream_is_compressed(stream))
        facts_add_int(&capture->facts, FACT_PADDING_OFFSET,
                      (int64_t)(stream_offset(stream) + stream_available(stream)));
}

static unsigned allocator_of(struct memray_decoder *decoder, uint32_t number) {
    unsigned allocator = number <= UINT8_MAX ? decoder->allocators[number] : ALLOCATOR_NONE;
    if (allocator == ALLOCATOR_NONE)
        stream_invalid(decoder->stream, "the file is corrupt: unknown allocator %u", number);
    return allocator;
}

static void unknown_tag(struct stream *stream, uint64_t tag) {
    stream_invalid(stream, "the file is corrupt: unknown record type 0x%02x", (unsigned)tag);
}

static uint64_t word(struct stream *stream) {
    return stream_fixed(stream, 8);
}

static uint64_t delta(struct memray_decoder *decoder, uint64_t *running) {
    return *running += stream_signed_varint(decoder->stream);
}

static void read_function(struct memray_decoder *decoder) {
    stream_string(decoder->stream, decoder->name);
    stream_string(decoder->stream, decoder->file);
}

static void read_fixed_frame(struct memray_decoder *decoder, struct memray_record *record) {
    record->type = MEMRAY_FRAME;
    record->id = word(decoder->stream);
    read_function(decoder);
    record->line = (int32_t)stream_fixed(decoder->stream, 4);
    record->is_entry = decoder->header.version == 6 || stream_fixed(decoder->stream, 1);
}

static void read_fixed_snapshot(struct memray_decoder *decoder, struct memray_record *record) {
    record->type = MEMRAY_SNAPSHOT;
    record->time_ms = (int64_t)(word(decoder->stream) - (uint64_t)decoder->header.start_ms);
    record->size = word(decoder->stream);
}

static void read_shared(struct memray_decoder *decoder, unsigned tag,
                        struct memray_record *record) {
    struct stream *stream = decoder->stream;
    switch (tag) {
    case TAG_NATIVE_NODE:
        record->type = MEMRAY_NATIVE_NODE;
        record->address = delta(decoder, &decoder->running_ip);
        record->node = delta(decoder, &decoder->cursor.native);
        return;
    case TAG_MAP_START:
        record->type = MEMRAY_MAP_START;
        return;
    case TAG_IMAGE:
        record->type = MEMRAY_IMAGE;
        stream_string(stream, decoder->file);
        record->count = stream_varint(stream);
        record->address = word(stream);
        return;
    case TAG_SEGMENT:
        record->type = MEMRAY_SEGMENT;
        record->address = word(stream);
        record->size = stream_varint(stream);
        return;
    case TAG_THREAD_NAME:
        record->type = MEMRAY_THREAD_NAME;
        stream_string(stream, decoder->name);
        return;
    case TAG_THREAD_SWITCH:
        record->type = MEMRAY_THREAD_SWITCH;
        record->id = word(stream);
        return;
    default:
        if (tag != TAG_CODE || decoder->header.version < 12)
            unknown_tag(stream, tag);
        record->type = MEMRAY_CODE;
        record->id = stream_varint(stream);
        read_function(decoder);
        record->line = (int32_t)delta(decoder, &decoder->running_line);
        stream_bytes(stream, stream_varint(stream), decoder->line_table);
    }
}

static void read_all_allocations(struct memray_decoder *decoder, unsigned tag,
                                 struct memray_record *record) {
    struct stream *stream = decoder->stream;
    bool cached = decoder->layout >= MEMRAY_CACHED;
    if (tag == (cached ? 1 : 0x10) && decoder->header.version >= 8) {
        record->type = MEMRAY_TRAILER;
    } else if (tag == (cached ? 2 : 11)) {
        record->type = MEMRAY_SNAPSHOT;
        record->size = stream_varint(stream);
        record->time_ms = (int64_t)stream_varint(stream);
    } else if (!cached && (tag & ~0x10U) == 3) {
        record->type = MEMRAY_FRAME;
        record->is_entry = tag == 3;
        record->id = delta(decoder, &decoder->cursor.frame);
        read_function(decoder);
        record->line = (int32_t)delta(decoder, &decoder->running_line);
    } else {
        read_shared(decoder, tag, record);
    }
}

static void read_totals(struct memray_decoder *decoder) {
    struct stream *stream = decoder->stream;
    struct memray_totals *totals = &decoder->totals;
    totals->thread = word(stream);
    totals->allocator = allocator_of(decoder, word(stream) & 0xff);
    totals->native_node = word(stream);
    totals->stack_node = word(stream);
    totals->generation = word(stream);
    totals->peak_count = word(stream);
    totals->leaked_count = word(stream);
    totals->peak_bytes = word(stream);
    totals->leaked_bytes = word(stream);
}

static void read_aggregated(struct memray_decoder *decoder, unsigned tag,
                            struct memray_record *record) {
    struct stream *stream = decoder->stream;
    bool has_code = decoder->header.version >= 12;
    if (tag == 1) {
        read_fixed_snapshot(decoder, record);
        record->heap = word(stream);
    } else if (tag == 2) {
        record->type = MEMRAY_TOTALS;
        read_totals(decoder);
    } else if (tag == 3) {
        record->type = MEMRAY_STACK_NODE;
        record->id = has_code ? stream_varint(stream) : word(stream);
        record->node = has_code ? stream_varint(stream) : stream_fixed(stream, 4);
    } else if (tag == 4 && has_code) {
        record->type = MEMRAY_CODE_FRAME;
        record->id = stream_varint(stream);
        record->code = stream_varint(stream);
        record->offset = (int64_t)stream_signed_varint(stream);
        record->is_entry = stream_fixed(stream, 1);
    } else if (tag == 4) {
        read_fixed_frame(decoder, record);
    } else if (tag == 13 && has_code) {
        record->type = MEMRAY_SURVIVOR;
        record->address = stream_varint(stream) << 3;
        record->node = decoder->header.native ? stream_varint(stream) : 0;
    } else if (tag == 15) {
        record->type = MEMRAY_TRAILER;
    } else {
        read_shared(decoder, tag, record);
    }
}

/* Format 6 has no switch record. If the next record is on another thread, this makes one up. */
static bool switches_thread_6(struct memray_decoder *decoder, struct memray_record *record) {
    struct stream *stream = decoder->stream;
    uint8_t tag = *stream->at;
    size_t offset = tag == 3 ? 12 : 4;
    if ((tag != 1 && tag != 3 && tag != 8 && tag != 9) || stream_available(stream) < offset + 8)
        return false;
    memcpy(&record->id, stream->at + offset, 8);
    record->id = GUINT64_FROM_LE(record->id);
    record->type = MEMRAY_THREAD_SWITCH;
    bool switches = record->id != decoder->thread;
    decoder->thread = record->id;
    return switches;
}

static void read_format_6(struct memray_decoder *decoder, struct memray_record *record) {
    struct stream *stream = decoder->stream;
    uint64_t tag = stream_fixed(stream, 4);
    switch (tag) {
    case 1:
        record->type = MEMRAY_ALLOCATION;
        word(stream);
        record->address = word(stream);
        record->size = word(stream);
        record->allocator = allocator_of(decoder, (uint32_t)word(stream));
        record->node = word(stream);
        return;
    case 2:
        read_fixed_frame(decoder, record);
        return;
    case 3:
        record->type = MEMRAY_PUSH;
        record->id = word(stream);
        record->key = record->id + 1;
        word(stream);
        return;
    case 4:
        record->type = MEMRAY_NATIVE_NODE;
        record->address = word(stream);
        record->node = (uint32_t)word(stream);
        return;
    case 5:
        record->type = MEMRAY_MAP_START;
        return;
    case 6:
        record->type = MEMRAY_IMAGE;
        stream_string(stream, decoder->file);
        record->count = word(stream);
        record->address = word(stream);
        return;
    case 7:
        record->type = MEMRAY_SEGMENT;
        record->address = word(stream);
        record->size = word(stream);
        return;
    case 8:
        record->type = MEMRAY_POP;
        word(stream);
        record->count = word(stream) & 0xff;
        return;
    case 9:
        record->type = MEMRAY_THREAD_NAME;
        word(stream);
        stream_string(stream, decoder->name);
        return;
    case 10:
        read_fixed_snapshot(decoder, record);
        return;
    default:
        unknown_tag(stream, tag);
    }
}

static void read_object(struct memray_decoder *decoder, struct memray_record *record) {
    struct memray_cursor *cursor = &decoder->cursor;
    unsigned tag = *cursor->at++;
    record->type = tag & 1 ? MEMRAY_OBJECT_NEW : MEMRAY_OBJECT_END;
    record->address = memray_pointer(decoder, cursor, tag >> 1 & 15);
    if (tag & 1 && decoder->header.native)
        record->node = cursor->native += varint_read_signed(&cursor->at);
}

static void read_allocation(struct memray_decoder *decoder, struct memray_record *record) {
    struct memray_cursor *cursor = &decoder->cursor;
    unsigned tag = *cursor->at;
    size_t number = memray_read_address(decoder, decoder->layout, cursor, &record->address);
    record->type = MEMRAY_ALLOCATION;
    if (!memray_ends_at_address(decoder->layout, tag, decoder->allocators[number]))
        record->size = memray_read_size(decoder->layout, tag, cursor, &record->node);
    if (cursor->at <= decoder->stream->end)
        record->allocator = allocator_of(decoder, (uint32_t)number);
}

static void read_push(struct memray_decoder *decoder, struct memray_record *record) {
    struct memray_cursor *cursor = &decoder->cursor;
    const uint8_t *start = cursor->at;
    record->type = MEMRAY_PUSH;
    record->key = memray_read_key(decoder->layout, cursor);
    record->id = cursor->frame;
    if (decoder->layout >= MEMRAY_CACHED) {
        cursor->at = start + 1;
        record->is_entry = *start & 1;
        record->id = varint_read(&cursor->at);
        record->offset = (int64_t)varint_read_signed(&cursor->at);
    }
}

/* Those that are read with the cursor. False if the record is of another kind. */
static bool read_short_record(struct memray_decoder *decoder, struct memray_record *record) {
    enum memray_layout layout = decoder->layout;
    decoder->cursor.at = decoder->stream->at;
    unsigned tag = *decoder->cursor.at;
    if (memray_is_allocation(layout, tag)) {
        read_allocation(decoder, record);
    } else if (memray_is_push(layout, tag)) {
        read_push(decoder, record);
    } else if (memray_is_pop(layout, tag)) {
        record->type = MEMRAY_POP;
        record->count = memray_read_pop(layout, &decoder->cursor);
    } else if (layout >= MEMRAY_CACHED && tag >> 5 == 1) {
        read_object(decoder, record);
    } else {
        return false;
    }
    (void)stream_advance(decoder->stream, decoder->cursor.at);
    return true;
}

/* The writer of formats 6 and 7 may have been killed inside a record, leaving zeros for the rest
 * of it. Those make an allocator of 0, which is not damage. */
static bool only_padding_follows(struct stream *stream) {
    stream_trim_padding(stream);
    return !stream_prepare(stream);
}

static bool count_segments(struct memray_decoder *decoder, const struct memray_record *record) {
    if ((record->type == MEMRAY_SEGMENT) != (decoder->segments_due > 0))
        return stream_invalid(decoder->stream, "the file is corrupt: an image does not have the "
                                               "number of segments that it announces");
    if (record->type == MEMRAY_IMAGE)
        decoder->segments_due = record->count;
    else if (record->type == MEMRAY_SEGMENT)
        decoder->segments_due--;
    return true;
}

bool memray_next(struct memray_decoder *decoder, struct memray_record *record) {
    struct stream *stream = decoder->stream;
    if (!stream_prepare(stream))
        return false;
    *record = (struct memray_record){0};
    int32_t version = decoder->header.version;
    if (version < 8 && *stream->at == 0)
        return false;
    if (version == 6) {
        if (switches_thread_6(decoder, record))
            return true;
        read_format_6(decoder, record);
        if (record->type == MEMRAY_ALLOCATION && stream->fault && only_padding_follows(stream))
            stream->fault = STREAM_ENDED;
    } else if (decoder->header.aggregated) {
        read_aggregated(decoder, *stream->at++, record);
    } else if (!read_short_record(decoder, record)) {
        read_all_allocations(decoder, *stream->at++, record);
    }
    return !stream->fault && count_segments(decoder, record);
}
