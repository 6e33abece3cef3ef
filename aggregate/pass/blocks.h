/* The live blocks, by address.
 *
 * Allocators reuse addresses at once, so a freed block keeps its slot: freeing is one store, and
 * the next allocation there finds the slot on its first probe. Such slots go when the table is
 * rebuilt, so its size follows the live blocks alone. */
#pragma once

#include "base/table.h"

#define BLOCK_FREED UINT32_MAX

struct block {
    uint64_t address; /* 0 in a slot that was never used */
    int64_t size;
    uint32_t site; /* or BLOCK_FREED */
    uint32_t born; /* snapshots seen before it was allocated */
};

struct blocks {
    struct block *slots;
    size_t capacity, room; /* `room` more addresses fit before a rebuild */
};

void blocks_init(struct blocks *blocks);
void blocks_free(struct blocks *blocks);

/* Makes `room` at least `count`. Moves every block. */
void blocks_rebuild(struct blocks *blocks, size_t count);

static inline bool block_is_live(const struct block *block) {
    return block->address && block->site != BLOCK_FREED;
}

/* Where the search for an address begins. The order of slots does not depend on the capacity, so a
 * rebuild reads and writes straight through memory. */
static ALWAYS_INLINE struct block *blocks_home(const struct blocks *blocks, uint64_t address) {
    __extension__ typedef unsigned __int128 wide;
    uint64_t hash = (address ^ address >> 19) * 0x9e3779b97f4a7c15U;
    return blocks->slots + (size_t)((wide)hash * blocks->capacity >> 64);
}

/* The slot of that address, or the unused one where it belongs. `slot` is its home. */
static ALWAYS_INLINE struct block *blocks_search(const struct blocks *blocks, struct block *slot,
                                                 uint64_t address) {
    while (G_UNLIKELY(slot->address != address) && slot->address != 0)
        if (G_UNLIKELY(++slot == blocks->slots + blocks->capacity))
            slot = blocks->slots;
    return slot;
}

static ALWAYS_INLINE struct block *blocks_find(const struct blocks *blocks, uint64_t address) {
    return blocks_search(blocks, blocks_home(blocks, address), address);
}

/* The slot of that address, marked as freed if it is new. There must be `room`. */
static ALWAYS_INLINE struct block *blocks_claim(struct blocks *blocks, struct block *home,
                                                uint64_t address) {
    struct block *slot = blocks_search(blocks, home, address);
    if (slot->address != address) {
        slot->address = address;
        slot->site = BLOCK_FREED;
        blocks->room--;
    }
    return slot;
}

static ALWAYS_INLINE void blocks_reserve(struct blocks *blocks, size_t count) {
    if (G_UNLIKELY(blocks->room < count))
        blocks_rebuild(blocks, count);
}
