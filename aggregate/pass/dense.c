#include "aggregate/pass/dense.h"

enum {
    LARGEST_BLOCK_BYTES = 512, /* as Python's own allocator has them */
    /* Cells take at most 64 bytes for each live block, which is about what the hash table does. */
    BLOCKS_PER_STRETCH = DENSE_CELLS / 8,
    /* The first stretches need no live blocks, and get small pages as they are touched. */
    FIRST_STRETCHES = 16,
    SLAB_STRETCHES = 16,
    SLAB_BYTES = SLAB_STRETCHES * DENSE_CELLS * sizeof(uint64_t),
};

void dense_init(struct dense *dense) {
    *dense = (struct dense){.places = memory_new(struct stretch, DENSE_PLACES)};
}

void dense_free(struct dense *dense) {
    for (size_t i = 0; i < MIN(dense->with_cells.count, FIRST_STRETCHES); i++)
        g_free(dense->with_cells.items[i].cells);
    for (size_t i = 0; i < dense->slabs.count; i++)
        memory_unmap(dense->slabs.items[i], SLAB_BYTES);
    array_free(&dense->slabs);
    array_free(&dense->with_cells);
    g_clear_pointer(&dense->places, g_free);
}

static uint64_t *new_cells(struct dense *dense) {
    if (dense->with_cells.count < FIRST_STRETCHES)
        return memory_new(uint64_t, DENSE_CELLS);
    size_t used = (dense->with_cells.count - FIRST_STRETCHES) % SLAB_STRETCHES;
    if (used == 0)
        array_push(&dense->slabs, memory_remap(NULL, 0, SLAB_BYTES));
    return (uint64_t *)array_last(&dense->slabs) + used * DENSE_CELLS;
}

void dense_decide(struct dense *dense, uint64_t address, int64_t size, size_t live_blocks) {
    struct stretch stretch = {.last = 1};
    if (address % (1 << DENSE_GRAIN_BITS) == 0 && size <= LARGEST_BLOCK_BYTES &&
        dense->with_cells.count < FIRST_STRETCHES + live_blocks / BLOCKS_PER_STRETCH) {
        stretch = (struct stretch){address | DENSE_CELL_MASK, new_cells(dense)};
        array_push(&dense->with_cells, stretch);
    }
    *dense_place(dense, address) = stretch;
}
