#include "aggregate/pass/blocks.h"

/* Short probes matter most while the table fits in the processor's caches; memory, after that. */
enum { FEWEST_SLOTS = 1 << 12, SMALL_TABLE_BLOCKS = 1 << 16 };

void blocks_init(struct blocks *blocks) {
    *blocks = (struct blocks){0};
    dense_init(&blocks->dense);
    blocks_rebuild(blocks, 1);
}

void blocks_free(struct blocks *blocks) {
    memory_unmap(blocks->slots, blocks->capacity * sizeof *blocks->slots);
    dense_free(&blocks->dense);
    array_free(&blocks->large);
    array_free(&blocks->vacant);
    *blocks = (struct blocks){0};
}

uint64_t blocks_put_large(struct blocks *blocks, struct block block) {
    if (!blocks->vacant.count) {
        array_push(&blocks->large, block);
        return 2 * blocks->large.count;
    }
    uint64_t content = blocks->vacant.items[--blocks->vacant.count];
    blocks->large.items[content / 2 - 1] = block;
    return content;
}

struct block blocks_take_large(struct blocks *blocks, uint64_t content) {
    array_push(&blocks->vacant, content);
    return blocks->large.items[content / 2 - 1];
}

void blocks_drain(struct blocks *blocks, block_visitor *visit, void *context) {
    for (size_t i = 0; i < blocks->capacity; i++)
        if (blocks->slots[i].content)
            visit(context, blocks->slots[i].address,
                  blocks_take(blocks, &blocks->slots[i].content));
    for (size_t i = 0; blocks->live && i < blocks->dense.with_cells.count; i++) {
        struct stretch stretch = blocks->dense.with_cells.items[i];
        for (uint64_t cell = 0; cell < DENSE_CELLS; cell++)
            if (G_UNLIKELY(stretch.cells[cell]))
                visit(context, stretch.last - DENSE_CELL_MASK + (cell << DENSE_GRAIN_BITS),
                      blocks_take(blocks, &stretch.cells[cell]));
    }
}

static void resize(struct blocks *blocks, size_t mapped, size_t capacity) {
    blocks->slots =
        memory_remap(blocks->slots, mapped * sizeof(struct slot), capacity * sizeof(struct slot));
}

/* In place, because new pages cost more than the moving does. Going backwards, a block nearly
 * always belongs among the slots that have been dealt with; the others wait until the end. */
void blocks_rebuild(struct blocks *blocks, size_t count) {
    size_t live = 0, old = blocks->capacity;
    for (size_t i = 0; i < old; i++)
        live += blocks->slots[i].content != 0;
    size_t wanted = live + count, small = MIN(wanted, SMALL_TABLE_BLOCKS);
    size_t capacity = FEWEST_SLOTS + 3 * wanted + 4 * small;
    blocks->capacity = capacity = capacity < old / 2 ? capacity : MAX(capacity, old);
    blocks->room = 2 * wanted + small * 3 / 2 - live;
    if (capacity > old)
        resize(blocks, old, capacity);
    ARRAY(struct slot) waiting = {0};
    const struct slot *end = blocks->slots + capacity;
    for (size_t i = old; i-- > 0;) {
        struct slot *at = &blocks->slots[i], moving = *at;
        *at = (struct slot){0};
        if (!moving.content)
            continue;
        struct slot *slot = blocks_first_slot(blocks, moving.address);
        while (slot >= at && slot < end && slot->address)
            slot++;
        if (slot >= at && slot < end)
            *slot = moving;
        else
            array_push(&waiting, moving);
    }
    if (capacity < old)
        resize(blocks, old, capacity);
    for (size_t i = 0; i < waiting.count; i++) {
        struct slot moving = waiting.items[i];
        *blocks_search(blocks, blocks_first_slot(blocks, moving.address), moving.address) = moving;
    }
    array_free(&waiting);
}
