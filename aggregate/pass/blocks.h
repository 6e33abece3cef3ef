/* The live blocks, by address.
 *
 * Allocators reuse addresses at once, so a freed block keeps its slot: freeing is one store, and
 * the next allocation there finds the slot on its first probe. Such slots go when the table is
 * rebuilt, so its size follows the live blocks alone. */
#pragma once

#include "base/array.h"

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
static ALWAYS_INLINE struct slot *blocks_home(const struct blocks *blocks, uint64_t address) {
    __extension__ typedef unsigned __int128 wide;
    uint64_t hash = (address ^ address >> 19) * 0x9e3779b97f4a7c15U;
    return blocks->slots + (size_t)((wide)hash * blocks->capacity >> 64);
}

/* The slot of that address, or the unused one where it belongs. `slot` is its home. Address 0
 * always gives an unused one. */
static ALWAYS_INLINE struct slot *blocks_search(const struct blocks *blocks, struct slot *slot,
                                                uint64_t address) {
    while (G_UNLIKELY(slot->address != address) && slot->address != 0)
        if (G_UNLIKELY(++slot == blocks->slots + blocks->capacity))
            slot = blocks->slots;
    return slot;
}

/* Makes `home` the slot of that address, which is likely to come again sooner than the one that it
 * changes places with. There must be `room`. */
static ALWAYS_INLINE void blocks_claim(struct blocks *blocks, struct slot *home, uint64_t address) {
    if (G_LIKELY(home->address == address))
        return;
    struct slot *found = blocks_search(blocks, home, address);
    uint64_t content = found->content;
    blocks->room -= !found->address;
    *found = *home;
    *home = (struct slot){address, content};
}

uint64_t blocks_put_large(struct blocks *blocks, struct block block);
struct block blocks_take_large(struct blocks *blocks, uint64_t content);

/* The slot must be claimed, and hold no block. */
static ALWAYS_INLINE void blocks_put(struct blocks *blocks, struct slot *slot, struct block block) {
    uint64_t size = (uint64_t)block.size, site = block.site;
    if (G_UNLIKELY(size >> SLOT_SIZE_BITS | block.born >> SLOT_BORN_BITS | site >> SLOT_SITE_BITS))
        slot->content = blocks_put_large(blocks, block);
    else
        slot->content = ((site << SLOT_BORN_BITS | block.born) << SLOT_SIZE_BITS | size) * 2 + 1;
}

/* Removes the block that is live in the slot. */
static ALWAYS_INLINE struct block blocks_take(struct blocks *blocks, struct slot *slot) {
    uint64_t content = slot->content;
    slot->content = 0;
    if (G_UNLIKELY(content % 2 == 0))
        return blocks_take_large(blocks, content);
    return (struct block){.size = (int64_t)(content >> 1 & ((1 << SLOT_SIZE_BITS) - 1)),
                          .born = content >> (1 + SLOT_SIZE_BITS) & ((1 << SLOT_BORN_BITS) - 1),
                          .site = (uint32_t)(content >> (1 + SLOT_SIZE_BITS + SLOT_BORN_BITS))};
}
