#include "aggregate/pass/blocks.h"

#include <sys/mman.h>

/* Short probes matter most while the table fits in the processor's caches; memory, after that. */
enum { FEWEST_SLOTS = 1 << 12, SMALL_TABLE_BLOCKS = 1 << 16, RELEASE_BYTES = 6 << 20 };

void blocks_init(struct blocks *blocks) {
    *blocks = (struct blocks){0};
    blocks_rebuild(blocks, 1);
}

void blocks_free(struct blocks *blocks) {
    memory_unmap(blocks->slots, blocks->capacity * sizeof *blocks->slots);
    *blocks = (struct blocks){0};
}

void blocks_rebuild(struct blocks *blocks, size_t count) {
    size_t live = 0;
    for (size_t i = 0; i < blocks->capacity; i++)
        live += block_is_live(&blocks->slots[i]);
    size_t wanted = live + count;
    struct blocks old = *blocks;
    blocks->capacity = FEWEST_SLOTS + 3 * wanted + 4 * MIN(wanted, SMALL_TABLE_BLOCKS);
    blocks->room = 2 * wanted + MIN(wanted, SMALL_TABLE_BLOCKS) * 3 / 2 - live;
    blocks->slots = memory_map(blocks->capacity * sizeof *blocks->slots);

    /* The old pages are given back as the new ones fill, so the two never both count in full. */
    enum { STRIDE = RELEASE_BYTES / sizeof(struct block) };
    for (size_t i = 0; i < old.capacity; i++) {
        if (block_is_live(&old.slots[i]))
            *blocks_find(blocks, old.slots[i].address) = old.slots[i];
        if ((i + 1) % STRIDE == 0)
            madvise(&old.slots[i + 1 - STRIDE], RELEASE_BYTES, MADV_DONTNEED);
    }
    blocks_free(&old);
}
