/* memray's records, decoded into one shape whatever the format version.
 *
 * Allocations, pushes and pops are nearly all of a capture, so they are also offered by inline code
 * that reads without bounds checks: see STREAM_SLACK. It is not for MEMRAY_PLAIN. */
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
    uint64_t key; /* of a push: the same for like pushes, and for no others; or 0 */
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
enum memray_layout {
    MEMRAY_PLAIN,
    MEMRAY_NIBBLES,       /* 7 to 11 */
    MEMRAY_CACHED,        /* 12 on */
    MEMRAY_CACHED_NATIVE, /* the same, with a native node in each allocation */
};

/* What the common records change. Reading with a copy leaves the decoder as it was. */
struct memray_cursor {
    const uint8_t *at;
    uint64_t address, native, frame; /* what the file's deltas are added to */
    size_t newest_pointer;
};

struct memray_decoder {
    struct stream *stream;
    struct memray_header header;
    enum memray_layout layout;
    uint8_t allocators[256]; /* by memray's number; ALLOCATOR_NONE where there is none */
    uint64_t running_line, running_ip;
    struct memray_cursor cursor; /* between records, its place is the stream's */
    uint64_t pointers[16];       /* a ring, in which the one before the newest is unused */
    uint64_t thread;             /* format 6 names it in each record; a change becomes a switch */
    uint64_t segments_due;       /* of the last image; no other record may come before them */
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

/* False at the end of the data, or with a fault on the stream. */
MUST_CHECK bool memray_next(struct memray_decoder *decoder, struct memray_record *record);

static ALWAYS_INLINE bool memray_is_free(unsigned allocator) {
    return allocator == MEMRAY_FREE || allocator == MEMRAY_PYMALLOC_FREE;
}

static ALWAYS_INLINE uint64_t memray_pointer(struct memray_decoder *decoder,
                                             struct memray_cursor *cursor, size_t slot) {
    if (slot < 15)
        return decoder->pointers[(cursor->newest_pointer + slot) % 16];
    cursor->address += varint_read_signed(&cursor->at);
    return decoder->pointers[--cursor->newest_pointer % 16] = cursor->address << 3;
}

static ALWAYS_INLINE bool memray_is_allocation(enum memray_layout layout, unsigned tag) {
    return layout >= MEMRAY_CACHED ? tag >= 0x80 : (tag & 15) == 1 || (tag & 15) == 2;
}

static ALWAYS_INLINE bool memray_is_push(enum memray_layout layout, unsigned tag) {
    return layout >= MEMRAY_CACHED ? tag >> 6 == 1 : (tag & 15) == 4;
}

static ALWAYS_INLINE bool memray_is_pop(enum memray_layout layout, unsigned tag) {
    return layout >= MEMRAY_CACHED ? tag >> 4 == 1 : (tag & 15) == 9;
}

/* An allocation record, up to its address. Gives the file's number for the allocator. */
static ALWAYS_INLINE size_t memray_read_address(struct memray_decoder *decoder,
                                                enum memray_layout layout,
                                                struct memray_cursor *cursor, uint64_t *address) {
    size_t tag = *cursor->at++;
    if (layout == MEMRAY_NIBBLES) {
        *address = cursor->address += varint_read_signed(&cursor->at);
        return tag >> 4;
    }
    *address = memray_pointer(decoder, cursor, tag >> 3 & 15);
    return G_LIKELY(tag & 7) ? tag & 7 : *cursor->at++;
}

static ALWAYS_INLINE bool memray_ends_at_address(enum memray_layout layout, unsigned tag,
                                                 unsigned allocator) {
    return memray_is_free(allocator) && (layout >= MEMRAY_CACHED || (tag & 15) == 1);
}

/* The rest of an allocation record, if it has more. Gives the size. */
static ALWAYS_INLINE uint64_t memray_read_size(enum memray_layout layout, unsigned tag,
                                               struct memray_cursor *cursor, uint64_t *node) {
    *node = 0;
    if (layout == MEMRAY_CACHED_NATIVE)
        *node = cursor->native += varint_read_signed(&cursor->at);
    uint64_t size = varint_read(&cursor->at);
    if (layout == MEMRAY_NIBBLES && (tag & 15) == 2)
        *node = cursor->native += varint_read_signed(&cursor->at);
    return size;
}

/* Passes a push, and gives only its key. From format 12 that is the record's own bytes, which are
 * found without a branch. A key of 0 leaves the cursor anywhere. */
static ALWAYS_INLINE uint64_t memray_read_key(enum memray_layout layout,
                                              struct memray_cursor *cursor) {
    if (layout == MEMRAY_NIBBLES) {
        cursor->at++;
        return (cursor->frame += varint_read_signed(&cursor->at)) + 1;
    }
    uint64_t bytes;
    memcpy(&bytes, cursor->at, sizeof bytes);
    bytes = GUINT64_FROM_LE(bytes);
    uint64_t ends = ~bytes & 0x8080808080808000; /* of the numbers after the tag */
    ends &= ends - 1;
    if (G_UNLIKELY(!ends))
        return 0;
    cursor->at += (unsigned)__builtin_ctzll(ends) / 8 + 1;
    return bytes & (ends ^ (ends - 1));
}

/* Gives how many frames return. */
static ALWAYS_INLINE uint64_t memray_read_pop(enum memray_layout layout,
                                              struct memray_cursor *cursor) {
    uint64_t tag = *cursor->at++;
    return (layout >= MEMRAY_CACHED ? tag & 15 : tag >> 4) + 1;
}
