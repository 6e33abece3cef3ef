/* The blocks that a recorded process has now, by address.
 *
 * It is a radix tree, so a lookup takes no branch that is hard to predict, and neighbours in the
 * heap are neighbours here. A region of 64 MiB lists its leaves, and a leaf the blocks that begin
 * in 512 bytes. */
#pragma once

#include "base/array.h"

struct live_block {
    uint64_t number; /* in the capture; for a vacant row, the next vacant one */
    uint32_t node;
    uint32_t size_code; /* see census_size() */
};

enum {
    LIVE_GRAIN_BITS = 4,
    LIVE_LEAF_BITS = 9,
    LIVE_REGION_BITS = 26,
    LIVE_LEAF_SLOTS = 1 << (LIVE_LEAF_BITS - LIVE_GRAIN_BITS),
    LIVE_REGION_LEAVES = 1 << (LIVE_REGION_BITS - LIVE_LEAF_BITS),
    LIVE_RECENT_REGIONS = 64,
};

struct live_leaf {
    uint32_t rows[LIVE_LEAF_SLOTS]; /* 0 where no block begins */
};

/* Addresses that are not a multiple of the grain have regions of their own. */
struct live_region {
    uint64_t base;    /* the bits that its addresses share */
    uint32_t *leaves; /* 0, which is a leaf that stays empty, where there is none */
};

/* Zeroed, it is empty. */
struct live_blocks {
    struct live_region recent[LIVE_RECENT_REGIONS];
    ARRAY(struct live_region) regions; /* by base */
    ARRAY(struct live_leaf) leaves;
    id_array vacant_leaves;
    size_t sweep_at; /* so many leaves */
    ARRAY(struct live_block) rows;
    uint32_t vacant_row;
    bool is_sparse; /* only picked blocks come, so an empty leaf is seldom used again */
};

void live_free(struct live_blocks *live);

/* Calls `visit` for each block. True if that was in order of address. */
typedef void live_visitor(void *context, uint64_t address, const struct live_block *block);
bool live_visit(const struct live_blocks *live, live_visitor *visit, void *context);

void live_find_region(struct live_blocks *live, uint64_t base, struct live_region *found);
uint32_t live_new_leaf(struct live_blocks *live);
void live_new_row(struct live_blocks *live);

static ALWAYS_INLINE uint32_t *live_leaf_of(struct live_blocks *live, uint64_t address) {
    uint64_t base = address & ~((UINT64_C(1) << LIVE_REGION_BITS) - (1 << LIVE_GRAIN_BITS));
    struct live_region *region =
        &live->recent[(address >> LIVE_REGION_BITS ^ address % 16 * 4) % LIVE_RECENT_REGIONS];
    if (G_UNLIKELY(region->base != base || !region->leaves))
        live_find_region(live, base, region);
    return &region->leaves[(address >> LIVE_LEAF_BITS) % LIVE_REGION_LEAVES];
}

static ALWAYS_INLINE uint32_t *live_slot(struct live_blocks *live, uint32_t leaf,
                                         uint64_t address) {
    return &live->leaves.items[leaf].rows[(address >> LIVE_GRAIN_BITS) % LIVE_LEAF_SLOTS];
}

/* Gives the number of the block that was there, or 0. */
static ALWAYS_INLINE uint64_t live_remove(struct live_blocks *live, uint64_t address) {
    uint32_t leaf = *live_leaf_of(live, address), *slot = live_slot(live, leaf, address),
             row = *slot;
    if (G_UNLIKELY(!row))
        return 0;
    uint64_t number = live->rows.items[row].number;
    live->rows.items[row].number = live->vacant_row;
    live->vacant_row = row;
    *slot = 0;
    return number;
}

/* Gives the number of the block that it replaces, or 0. */
static ALWAYS_INLINE uint64_t live_add(struct live_blocks *live, uint64_t address,
                                       struct live_block block) {
    uint32_t *leaf = live_leaf_of(live, address);
    if (G_UNLIKELY(!*leaf))
        *leaf = live_new_leaf(live);
    uint32_t *slot = live_slot(live, *leaf, address);
    uint64_t replaced = G_UNLIKELY(*slot) ? live_remove(live, address) : 0;
    if (G_UNLIKELY(!live->vacant_row))
        live_new_row(live);
    struct live_block *row = &live->rows.items[ *slot = live->vacant_row];
    live->vacant_row = (uint32_t)row->number;
    *row = block;
    return replaced;
}
