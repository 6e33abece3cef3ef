#include "tracer/allocators/heaps.h"

#include "tracer/allocators/libraries.h"

enum { MOST_OFFSETS = 32, LEAST_ALIGNMENT = 8 };

typedef bool block_visitor(const void *heap, const void *area, void *block, size_t size,
                           void *argument);

static bool (*visit_blocks)(const void *heap, bool each_block, block_visitor *, void *argument);
static void *(*backing_heap)(void);
static atomic_size_t offsets[MOST_OFFSETS]; /* the first is 0, as are those not yet in use */

void heaps_start(void) {
    visit_blocks = (__typeof__(visit_blocks))allocators_symbol("mi_heap_visit_blocks");
    backing_heap = (__typeof__(backing_heap))allocators_symbol("mi_heap_get_backing");
}

void heaps_note_offset(size_t offset) {
    for (size_t i = 1; offset && i < MOST_OFFSETS; i++) {
        size_t held = offsets[i];
        if ((!held && atomic_compare_exchange_strong(&offsets[i], &held, offset)) || held == offset)
            return;
    }
}

/* For an aligned block, mimalloc takes a larger one and gives an address inside it. */
static bool visit_block(const void *heap, const void *area, void *block, size_t size,
                        void *argument) {
    (void)heap, (void)area;
    void (*visit)(const void *) = (__typeof__(visit))argument;
    if (!block)
        return true;
    visit(block);
    for (size_t i = 0; i < MOST_OFFSETS && (i == 0 || offsets[i]); i++) {
        size_t last = 0;
        for (size_t alignment = LEAST_ALIGNMENT; alignment <= size; alignment *= 2) {
            size_t distance = -((uintptr_t)block + offsets[i]) % alignment;
            if (distance != last)
                visit((char *)block + distance);
            last = distance;
        }
    }
    return true;
}

/* A thread's first heap cannot be destroyed: its blocks live on. */
void heaps_each_address(void *heap, void (*visit)(const void *address)) {
    if (heap && visit_blocks && backing_heap && heap != backing_heap())
        visit_blocks(heap, true, visit_block, (void *)visit);
}
