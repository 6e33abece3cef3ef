/* The shared memory of one census.
 *
 * The program makes it, and then a copy of itself. The collector lists the live blocks in it, the
 * copy gives each a path from a root and a type, and the collector sums those up. */
#pragma once

#include "tracer/transport/channel.h"

enum census_state { CENSUS_EMPTY, CENSUS_LISTED, CENSUS_DONE };

struct census_block {
    uint64_t address;
    uint32_t size_code; /* see census_size() */
    uint32_t node;      /* the stack that allocated it */
    uint32_t path;      /* 0 until something is found to hold it */
    uint32_t type;      /* a text; 0 if it is not known */
};

/* Sizes from 2 GiB up are kept in whole pages. */
enum { CENSUS_PAGE_SHIFT = 12 };
#define CENSUS_LARGE (UINT32_C(1) << 31)

static inline uint32_t census_size_code(uint64_t size) {
    return (uint32_t)(size < CENSUS_LARGE ? size : CENSUS_LARGE | size >> CENSUS_PAGE_SHIFT);
}

static inline uint64_t census_size(const struct census_block *block) {
    uint64_t code = block->size_code;
    return code < CENSUS_LARGE ? code : (code - CENSUS_LARGE) << CENSUS_PAGE_SHIFT;
}

/* What a step's text is, where it is not simply its name. */
enum census_place {
    CENSUS_NAMED,
    CENSUS_VARIABLE,     /* the text is a binary's path, and `offset` an address in it */
    CENSUS_THREAD_LOCAL, /* the same, with an offset into its thread-local storage */
};

/* A path is its last step and the path before it. Path 0 is empty. */
struct census_path {
    uint32_t parent, text;
    uint64_t offset;
    uint8_t place; /* a census_place */
    uint8_t flags; /* trace_reference_flags */
    uint16_t depth;
    uint32_t next_in_bucket;
};

enum { CENSUS_TEXT_BYTES = 16 << 20, CENSUS_SPARE_PATHS = 1 << 21 };

struct census_segment {
    atomic_uint state;
    uint32_t flags; /* trace_census_flags */
    uint64_t pause_ns;
    uint64_t block_count, path_count, text_bytes;
    char texts[CENSUS_TEXT_BYTES]; /* each ends with a NUL, and is known by its offset; 0 is "" */
    struct census_block blocks[];  /* by address; the paths follow the room for them */
};

static inline size_t census_path_room(size_t block_room) {
    return block_room + CENSUS_SPARE_PATHS;
}

static inline struct census_path *census_paths(struct census_segment *segment, size_t block_room) {
    return (struct census_path *)(segment->blocks + block_room);
}

static inline size_t census_segment_bytes(size_t block_room) {
    return sizeof(struct census_segment) + block_room * sizeof(struct census_block) +
           census_path_room(block_room) * sizeof(struct census_path);
}
