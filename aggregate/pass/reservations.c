#include "aggregate/pass/reservations.h"

void reservations_free(struct reservations *reservations) {
    mappings_free(&reservations->ranges);
    array_free(&reservations->taken);
}

void reservations_add(struct reservations *reservations, uint64_t address, int64_t size) {
    if (size > 0 && address < UINT64_MAX)
        mappings_add(&reservations->ranges, address, size, 0, 0);
}

static void note_taken(void *context, const struct mapping_part *part) {
    extent_array *taken = context;
    if (taken->count &&
        array_last(taken).address + (uint64_t)array_last(taken).size == part->address)
        array_last(taken).size += part->size;
    else
        array_push(taken, (struct extent){part->address, part->size});
}

const extent_array *reservations_take(struct reservations *reservations, uint64_t address,
                                      uint64_t size) {
    reservations->taken.count = 0;
    mappings_remove(&reservations->ranges, address, size, note_taken, &reservations->taken);
    return &reservations->taken;
}
