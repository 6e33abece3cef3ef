/* How many allocations there were of each size. */
#pragma once

#include "base/table.h"
#include "store/store.h"

enum { SIZES_SMALL = 4096 };

struct sizes {
    int64_t small[SIZES_SMALL];
    TABLE(int64_t) large;
    ARRAY(int64_t) large_counts;
    int64_t smallest_large, largest;
};

void sizes_add_large(struct sizes *sizes, int64_t size, int64_t count);

static ALWAYS_INLINE void sizes_add(struct sizes *sizes, int64_t size, int64_t count) {
    if (G_LIKELY(size < SIZES_SMALL))
        sizes->small[size] += count;
    else
        sizes_add_large(sizes, size, count);
}

/* Fills the `size` table, and adds the smallest size above 0 and the largest to the facts. */
void sizes_write(const struct sizes *sizes, struct store *store);

void sizes_free(struct sizes *sizes);
