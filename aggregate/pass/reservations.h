/* Ranges of addresses that are mapped without access. They hold no memory, and count nowhere. */
#pragma once

#include "aggregate/pass/mappings.h"

struct extent {
    uint64_t address;
    int64_t size;
};

typedef ARRAY(struct extent) extent_array;

/* A zeroed one is empty. */
struct reservations {
    struct mappings ranges;
    extent_array taken;
};

void reservations_free(struct reservations *reservations);

/* No part of the range may be reserved already. */
void reservations_add(struct reservations *reservations, uint64_t address, int64_t size);

/* Ends the reservations within a range, and lists them until the next call. */
const extent_array *reservations_take(struct reservations *reservations, uint64_t address,
                                      uint64_t size);
