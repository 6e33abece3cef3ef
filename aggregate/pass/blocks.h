/* The live blocks, by address.
 *
 * Small blocks that lie close together are in cells (dense.h), and the rest in a hash table.
 * Allocators reuse addresses at once, so a freed block keeps its slot: freeing is one store, and
 * the next allocation there finds the slot on its first probe. Such slots go when the table is
 * rebuilt, so its size follows the live blocks alone. */
#pragma once

#include "aggregate/pass/dense.h"

struct block {
    int64_t size;
    uint32_t site;
    uint32_t born; /* snapshots seen before it was allocated */
};

/* Nearly every block fits in the bits of one word, above a 1. Any other is in `large`, and the word
 * is twice its place there, counting from 1. */
enum { SLOT_SIZE_BITS = 14, SLOT_BORN_BITS = 24, SLOT_SITE_BITS = 25 };

struct slot {
    uint64_t address; /* 0 in a slot that was never used */
    uint64_t content; /* 0 unless a block is live there */
};

struct blocks {
    struct slot *slots;
    size_t capacity, room; /* `room` more addresses fit before a rebuild */
    struct dense dense;
    size_t live;
    ARRAY(struct block) large;
    ARRAY(uint64_t) vacant; /* the contents that once led into `large` */
};

void blocks_init(struct blocks *blocks);
void blocks_free(struct blocks *blocks);

/* Makes `room` at least `count`. Moves every slot. */
void blocks_rebuild(struct blocks *blocks, size_t count);

static ALWAYS_INLINE void blocks_reserve(struct blocks *blocks, size_t count) {
    if (G_UNLIKELY(blocks->room < count))
        blocks_rebuild(blocks, count);
}

/* Where the search for an address begins. The order of slots does not depend on the capacity, so a
 * rebuild reads and writes straight through memory. */
static ALWAYS_INLINE struct slot *blocks_first_slot(const struct blocks *blocks, uint64_t address) {
    __extension__ typedef unsigned __int128 wide;
    uint64_t hash = (address ^ address >> 19) * 0x9e3779b97f4a7c15U;
    return blocks->slots + (size_t)((wide)hash * blocks->capacity >> 64);
}

/* The slot of that address, or the unused one where it belongs. Address 0 gives an unused one. */
static ALWAYS_INLINE struct slot *blocks_search(const struct blocks *blocks, struct slot *slot,
                                                uint64_t address) {
    while (G_UNLIKELY(slot->address != address) && slot->address != 0)
        if (G_UNLIKELY(++slot == blocks->slots + blocks->capacity))
            slot = blocks->slots;
    return slot;
}

/* Where an address is, or else where the search for it begins. It holds until the next rebuild. */
struct home {
    uint64_t *cell;
    struct slot *slot;
};

/* Comes before blocks_home() for a block that is to be put, unless blocks_know() its address. */
static inline void blocks_expect(struct blocks *blocks, uint64_t address, int64_t size) {
    if (!dense_place(&blocks->dense, address)->last)
        dense_decide(&blocks->dense, address, size, blocks->live);
}

static ALWAYS_INLINE bool blocks_know(const struct blocks *blocks, uint64_t address) {
    return dense_place(&blocks->dense, address)->last;
}

/* Also starts fetching it. */
static ALWAYS_INLINE struct home blocks_home(const struct blocks *blocks, uint64_t address) {
    const struct stretch *stretch = dense_place(&blocks->dense, address);
    if (dense_covers(stretch, address)) {
        uint64_t *cell = dense_cell(stretch, address);
        __builtin_prefetch(cell);
        return (struct home){.cell = cell};
    }
    struct slot *slot = blocks_first_slot(blocks, address);
    __builtin_prefetch(slot);
    __builtin_prefetch(slot + 1);
    return (struct home){.slot = slot};
}

/* The content for that address, which is 0 if no block is live there. */
static ALWAYS_INLINE uint64_t *blocks_find(const struct blocks *blocks, struct home home,
                                           uint64_t address) {
    return home.cell ? home.cell : &blocks_search(blocks, home.slot, address)->content;
}

/* The same, for a block to be put there. There must be `room`. The address takes its first slot,
 * as it is likely to come again sooner than the one that it changes places with. */
static ALWAYS_INLINE uint64_t *blocks_claim(struct blocks *blocks, struct home home,
                                            uint64_t address) {
    if (home.cell)
        return home.cell;
    if (G_UNLIKELY(home.slot->address != address)) {
        struct slot *found = blocks_search(blocks, home.slot, address);
        uint64_t content = found->content;
        blocks->room -= !found->address;
        *found = *home.slot;
        *home.slot = (struct slot){address, content};
    }
    return &home.slot->content;
}

typedef void block_visitor(void *context, uint64_t address, struct block block);

/* Removes every block, and tells of each. */
void blocks_drain(struct blocks *blocks, block_visitor *visit, void *context);

uint64_t blocks_put_large(struct blocks *blocks, struct block block);
struct block blocks_take_large(struct blocks *blocks, uint64_t content);

/* The content must be claimed, and 0. */
static ALWAYS_INLINE void blocks_put(struct blocks *blocks, uint64_t *content, struct block block) {
    blocks->live++;
    uint64_t size = (uint64_t)block.size, site = block.site;
    if (G_UNLIKELY(size >> SLOT_SIZE_BITS | block.born >> SLOT_BORN_BITS | site >> SLOT_SITE_BITS))
        *content = blocks_put_large(blocks, block);
    else
        *content = ((site << SLOT_BORN_BITS | block.born) << SLOT_SIZE_BITS | size) * 2 + 1;
}

/* Removes the block that is live there. */
static ALWAYS_INLINE struct block blocks_take(struct blocks *blocks, uint64_t *live) {
    uint64_t content = *live;
    *live = 0;
    blocks->live--;
    if (G_UNLIKELY(content % 2 == 0))
        return blocks_take_large(blocks, content);
    return (struct block){.size = (int64_t)(content >> 1 & ((1 << SLOT_SIZE_BITS) - 1)),
                          .born = content >> (1 + SLOT_SIZE_BITS) & ((1 << SLOT_BORN_BITS) - 1),
                          .site = (uint32_t)(content >> (1 + SLOT_SIZE_BITS + SLOT_BORN_BITS))};
}
