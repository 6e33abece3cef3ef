#include "aggregate/pass/blocks.h"

/* Short probes matter most while the table fits in the processor's caches; memory, after that. */
enum { FEWEST_SLOTS = 1 << 12, SMALL_TABLE_BLOCKS = 1 << 16 };

void blocks_init(struct blocks *blocks) {
    *blocks = (struct blocks){0};
    blocks_rebuild(blocks, 1);
}

void blocks_free(struct blocks *blocks) {
    memory_unmap(blocks->slots, blocks->capacity * sizeof *blocks->slots);
    *blocks = (struct blocks){0};
}

static void resize(struct blocks *blocks, size_t mapped, size_t capacity) {
    blocks->slots =
        memory_remap(blocks->slots, mapped * sizeof(struct block), capacity * sizeof(struct block));
}

/* In place, because new pages cost more than the moving does. Going backwards, a block nearly
 * always belongs among the slots that have been dealt with; the others wait until the end. */
void blocks_rebuild(struct blocks *blocks, size_t count) {
    size_t live = 0, old = blocks->capacity;
    for (size_t i = 0; i < old; i++)
        live += block_is_live(&blocks->slots[i]);
    size_t wanted = live + count, small = MIN(wanted, SMALL_TABLE_BLOCKS);
    size_t capacity = FEWEST_SLOTS + 3 * wanted + 4 * small;
    blocks->capacity = capacity = capacity < old / 2 ? capacity : MAX(capacity, old);
    blocks->room = 2 * wanted + small * 3 / 2 - live;
    if (capacity > old)
        resize(blocks, old, capacity);
    ARRAY(struct block) waiting = {0};
    const struct block *end = blocks->slots + capacity;
    for (size_t i = old; i-- > 0;) {
        struct block *at = &blocks->slots[i], block = *at;
        at->address = 0;
        if (!block_is_live(&block))
            continue;
        struct block *slot = blocks_home(blocks, block.address);
        while (slot >= at && slot < end && slot->address)
            slot++;
        if (slot >= at && slot < end)
            *slot = block;
        else
            array_push(&waiting, block);
    }
    if (capacity < old)
        resize(blocks, old, capacity);
    for (size_t i = 0; i < waiting.count; i++)
        *blocks_find(blocks, waiting.items[i].address) = waiting.items[i];
    array_free(&waiting);
}
