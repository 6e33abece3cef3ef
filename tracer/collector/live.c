#include "tracer/collector/live.h"

#include "base/memory.h"

#include <sys/mman.h>

enum { LEAST_SWEPT_LEAVES = 1 << 16, LEAST_SPARSE_LEAVES = 1 << 11 };
#define REGION_BYTES (LIVE_REGION_LEAVES * sizeof(uint32_t))

void live_free(struct live_blocks *live) {
    for (size_t i = 0; i < live->regions.count; i++)
        munmap(live->regions.items[i].leaves, REGION_BYTES);
    array_free(&live->regions);
    array_free(&live->leaves);
    array_free(&live->vacant_leaves);
    array_free(&live->rows);
    *live = (struct live_blocks){0};
}

void live_find_region(struct live_blocks *live, uint64_t base, struct live_region *found) {
    if (!live->leaves.count) {
        array_resize(&live->leaves, 1);
        array_resize(&live->rows, 1);
    }
    size_t low = 0, high = live->regions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (live->regions.items[middle].base < base)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == live->regions.count || live->regions.items[low].base != base) {
        /* Most of it is never touched. */
        void *leaves =
            mmap(NULL, REGION_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (leaves == MAP_FAILED)
            memory_exhausted();
        array_resize(&live->regions, live->regions.count + 1);
        struct live_region *place = live->regions.items + low;
        memmove(place + 1, place, (live->regions.count - 1 - low) * sizeof *place);
        *place = (struct live_region){base, leaves};
    }
    *found = live->regions.items[low];
}

/* A leaf stays when its blocks go, as the next ones mostly come to the same addresses. */
static void sweep(struct live_blocks *live) {
    for (size_t i = 0; i < live->regions.count; i++) {
        uint32_t *leaves = live->regions.items[i].leaves;
        for (uint32_t *leaf = leaves; leaf < leaves + LIVE_REGION_LEAVES; leaf++) {
            if (*leaf &&
                !memcmp(&live->leaves.items[*leaf], live->leaves.items, sizeof(struct live_leaf))) {
                array_push(&live->vacant_leaves, *leaf);
                *leaf = 0;
            }
        }
    }
    live->sweep_at = 2 * (live->leaves.count - live->vacant_leaves.count);
}

uint32_t live_new_leaf(struct live_blocks *live) {
    size_t least = live->is_sparse ? LEAST_SPARSE_LEAVES : LEAST_SWEPT_LEAVES;
    if (!live->vacant_leaves.count && live->leaves.count >= MAX(live->sweep_at, least))
        sweep(live);
    if (live->vacant_leaves.count)
        return live->vacant_leaves.items[--live->vacant_leaves.count];
    array_resize(&live->leaves, live->leaves.count + 1);
    return (uint32_t)live->leaves.count - 1;
}

void live_new_row(struct live_blocks *live) {
    if (live->rows.count > UINT32_MAX)
        memory_exhausted();
    live->vacant_row = (uint32_t)live->rows.count;
    array_push(&live->rows, (struct live_block){0});
}

bool live_visit(const struct live_blocks *live, live_visitor *visit, void *context) {
    bool is_in_order = true;
    for (size_t i = 0; i < live->regions.count; i++) {
        const struct live_region *region = &live->regions.items[i];
        for (uint64_t place = 0; place < LIVE_REGION_LEAVES; place++) {
            const uint32_t *rows = live->leaves.items[region->leaves[place]].rows;
            for (uint64_t slot = 0; region->leaves[place] && slot < LIVE_LEAF_SLOTS; slot++) {
                if (!rows[slot])
                    continue;
                visit(context, region->base | place << LIVE_LEAF_BITS | slot << LIVE_GRAIN_BITS,
                      &live->rows.items[rows[slot]]);
                is_in_order &= region->base % (1 << LIVE_GRAIN_BITS) == 0;
            }
        }
    }
    return is_in_order;
}
