/* memray's records, decoded into one shape whatever the format version.
 *
 * Allocations, pushes and pops are nearly all of a capture, so they are decoded by inline code
 * that reads without bounds checks and settles with the stream afterwards. */
#pragma once

#include "reader/memray/header.h"

enum memray_type {
    MEMRAY_ALLOCATION, /* allocator, address, size, node */
    MEMRAY_PUSH,       /* id of a frame; or, from format 12, of a code object, offset, is_entry */
    MEMRAY_POP,        /* count */
    MEMRAY_THREAD_SWITCH, /* id */
    MEMRAY_THREAD_NAME,   /* decoder->name */
    MEMRAY_SNAPSHOT,      /* time_ms since the start, size (resident); heap if aggregated */
    MEMRAY_FRAME,         /* id, decoder->name, decoder->file, line, is_entry */
    MEMRAY_CODE,          /* id, decoder->name, decoder->file, line, decoder->line_table */
    MEMRAY_NATIVE_NODE,   /* address, node (its caller's) */
    MEMRAY_MAP_START,
    MEMRAY_IMAGE,      /* decoder->file, address (the bias), count (of segments) */
    MEMRAY_SEGMENT,    /* address, size */
    MEMRAY_OBJECT_NEW, /* address, node */
    MEMRAY_OBJECT_END, /* address */
    MEMRAY_CODE_FRAME, /* aggregated: id, code, offset, is_entry */
    MEMRAY_STACK_NODE, /* aggregated: id (of its frame), node (its parent) */
    MEMRAY_TOTALS,     /* aggregated: decoder->totals */
    MEMRAY_SURVIVOR,   /* aggregated: address, node */
    MEMRAY_TRAILER,
};

/* memray's allocator numbers also name the ways of releasing memory. */
enum { MEMRAY_FREE = ALLOCATORS, MEMRAY_PYMALLOC_FREE, MEMRAY_MUNMAP };

struct memray_record {
    enum memray_type type;
    unsigned allocator; /* an `enum allocator`, or one of the three above */
    uint64_t id, address, size, node;
    union {
        int64_t offset, line, time_ms;
        uint64_t count;
    };
    union {
        uint64_t code, heap;
    };
    bool is_entry;
};

struct memray_totals {
    uint64_t thread, native_node, stack_node, generation;
    uint64_t peak_count, leaked_count, peak_bytes, leaked_bytes;
    unsigned allocator;
};

/* How the common records are laid out. A loop that passes a constant gets code for that alone. */
enum memray_layout { MEMRAY_PLAIN, MEMRAY_NIBBLES /* 7 to 11 */, MEMRAY_CACHED /* 12 on */ };

struct memray_decoder {
    struct stream *stream;
    struct memray_header header;
    enum memray_layout layout;
    uint8_t allocators[256]; /* by memray's number; ALLOCATOR_NONE where there is none */
    struct {
        uint64_t address, native, frame, line, ip;
    } running; /* what the file's deltas are added to */
    uint64_t pointers[16];
    unsigned newest_pointer;
    uint64_t thread; /* format 6 names it in each record; a change becomes a switch */
    GString *name, *file, *line_table;
    struct memray_totals totals;
};

/* Reads the header. The decoder must be closed even if that fails. */
MUST_CHECK bool memray_decoder_open(struct memray_decoder *decoder, struct stream *stream,
                                    fact_list *facts, struct error *err);
void memray_decoder_close(struct memray_decoder *decoder);

/* Decides how the capture ended, once memray_next() has returned false or given the trailer.
 * `offset` is where the last attempt began; `events` counts the allocation records. */
void memray_decoder_finish(struct memray_decoder *decoder, struct capture *capture, uint64_t offset,
                           bool saw_trailer, uint64_t events);

/* Any record but those decoded inline. The stream is at its tag. */
MUST_CHECK bool memray_next_uncommon(struct memray_decoder *decoder, struct memray_record *record);

void memray_unknown_allocator(struct memray_decoder *decoder, uint64_t number);

static ALWAYS_INLINE bool memray_is_free(unsigned allocator) {
    return allocator == MEMRAY_FREE || allocator == MEMRAY_PYMALLOC_FREE;
}

static ALWAYS_INLINE bool memray_set_allocator(struct memray_decoder *decoder, uint64_t number,
                                               unsigned *allocator) {
    *allocator = number <= UINT8_MAX ? decoder->allocators[number] : ALLOCATOR_NONE;
    if (G_UNLIKELY(*allocator == ALLOCATOR_NONE))
        memray_unknown_allocator(decoder, number);
    return *allocator != ALLOCATOR_NONE;
}

static ALWAYS_INLINE uint64_t memray_pointer(struct memray_decoder *decoder, unsigned slot,
                                             const uint8_t **at) {
    if (slot < 15)
        return decoder->pointers[(decoder->newest_pointer + slot) % 16];
    decoder->running.address += varint_read_signed(at);
    decoder->newest_pointer = (decoder->newest_pointer + 15) % 16;
    return decoder->pointers[decoder->newest_pointer] = decoder->running.address << 3;
}

static ALWAYS_INLINE void memray_read_cached(struct memray_decoder *decoder, const uint8_t **at,
                                             struct memray_record *record) {
    unsigned tag = *(*at)++;
    if (G_LIKELY(tag & 0x80)) {
        record->address = memray_pointer(decoder, tag >> 3 & 15, at);
        unsigned number = G_LIKELY(tag & 7) ? tag & 7 : *(*at)++;
        record->type = MEMRAY_ALLOCATION;
        record->allocator = number;
        record->node = record->size = 0;
        if (number != 1 && number != 5) { /* the two frees */
            if (decoder->header.native)
                record->node = decoder->running.native += varint_read_signed(at);
            record->size = varint_read(at);
        }
    } else if (tag & 0x40) {
        record->type = MEMRAY_PUSH;
        record->is_entry = tag & 1;
        record->id = varint_read(at);
        record->offset = (int64_t)varint_read_signed(at);
    } else {
        record->type = MEMRAY_POP;
        record->count = (tag & 15) + 1;
    }
}

static ALWAYS_INLINE void memray_read_nibbles(struct memray_decoder *decoder, const uint8_t **at,
                                              struct memray_record *record) {
    unsigned type = **at & 15, flags = **at >> 4;
    ++*at;
    if (type <= 2) {
        record->type = MEMRAY_ALLOCATION;
        record->allocator = flags;
        record->address = decoder->running.address += varint_read_signed(at);
        record->size =
            type == 1 && memray_is_free(decoder->allocators[flags]) ? 0 : varint_read(at);
        record->node = type == 2 ? decoder->running.native += varint_read_signed(at) : 0;
    } else if (type == 4) {
        record->type = MEMRAY_PUSH;
        record->id = decoder->running.frame += varint_read_signed(at);
        record->offset = 0;
        record->is_entry = false;
    } else {
        record->type = MEMRAY_POP;
        record->count = flags + 1;
    }
}

static ALWAYS_INLINE bool memray_is_common(enum memray_layout layout, unsigned tag) {
    enum { COMMON_NIBBLES = 1 << 1 | 1 << 2 | 1 << 4 | 1 << 9 };
    return layout == MEMRAY_CACHED ? tag >= 0x40 || tag >> 4 == 1
                                   : layout == MEMRAY_NIBBLES && COMMON_NIBBLES >> (tag & 15) & 1;
}

/* Reads a common record at *at, unchecked. memray_settle() must follow. */
static ALWAYS_INLINE void memray_read_common(struct memray_decoder *decoder,
                                             enum memray_layout layout, const uint8_t **at,
                                             struct memray_record *record) {
    if (layout == MEMRAY_CACHED)
        memray_read_cached(decoder, at, record);
    else
        memray_read_nibbles(decoder, at, record);
}

/* Turns the file's number for the allocator into ours. False, with a fault, if it is unknown. */
static ALWAYS_INLINE bool memray_settle(struct memray_decoder *decoder,
                                        struct memray_record *record) {
    return record->type != MEMRAY_ALLOCATION ||
           memray_set_allocator(decoder, record->allocator, &record->allocator);
}

/* False at the end of the data, or with a fault on the stream. */
static inline bool memray_next(struct memray_decoder *decoder, struct memray_record *record) {
    struct stream *stream = decoder->stream;
    if (!stream_prepare(stream))
        return false;
    const uint8_t *at = stream->at;
    *record = (struct memray_record){0};
    if (!memray_is_common(decoder->layout, *at))
        return memray_next_uncommon(decoder, record);
    memray_read_common(decoder, decoder->layout, &at, record);
    return stream_advance(stream, at) && memray_settle(decoder, record);
}
