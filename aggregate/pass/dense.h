/* Stretches of address space that are full of small blocks. Each has a cell for every 16 bytes, so
 * that neighbouring blocks share cache lines, and nothing is searched for or ever rebuilt.
 *
 * The first block in a stretch decides for good whether it gets cells. Those that do not, and
 * addresses that are not multiples of 16, are left to the hash table in blocks.h. */
#pragma once

#include "base/array.h"

enum {
    DENSE_GRAIN_BITS = 4,
    DENSE_STRETCH_BITS = 18,
    DENSE_CELLS = 1 << (DENSE_STRETCH_BITS - DENSE_GRAIN_BITS),
    DENSE_CELL_MASK = (DENSE_CELLS - 1) << DENSE_GRAIN_BITS,
    DENSE_PLACES = 1 << 14, /* of two stretches that are 4 GB apart, the later gets no cells */
};

struct stretch {
    uint64_t last;   /* the address of its last cell; 1 if it has none; 0 in a vacant place */
    uint64_t *cells; /* each as a slot's content */
};

struct dense {
    struct stretch *places;
    ARRAY(struct stretch) with_cells;
    ARRAY(void *) slabs;
};

void dense_init(struct dense *dense);
void dense_free(struct dense *dense);

static ALWAYS_INLINE struct stretch *dense_place(const struct dense *dense, uint64_t address) {
    return &dense->places[(address >> DENSE_STRETCH_BITS) % DENSE_PLACES];
}

/* Whether the stretch in that place has a cell for the address. */
static ALWAYS_INLINE bool dense_covers(const struct stretch *stretch, uint64_t address) {
    return (address | DENSE_CELL_MASK) == stretch->last;
}

static ALWAYS_INLINE uint64_t *dense_cell(const struct stretch *stretch, uint64_t address) {
    if (!stretch->cells)
        __builtin_unreachable();
    return &stretch->cells[(address >> DENSE_GRAIN_BITS) % DENSE_CELLS];
}

/* Fills the vacant place of a block that is about to be allocated, while so many others live. */
void dense_decide(struct dense *dense, uint64_t address, int64_t size, size_t live_blocks);
