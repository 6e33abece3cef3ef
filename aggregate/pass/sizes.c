#include "aggregate/pass/sizes.h"

#include "store/rows.h"

/* Past this many distinct sizes, a new one is rounded down to KEPT_BITS significant bits (0.05%),
 * so that a buffer that grows a byte at a time cannot make the table follow the events. */
enum { MOST_EXACT_SIZES = 1 << 17, KEPT_BITS = 12 };

void sizes_add_large(struct sizes *sizes, int64_t size, int64_t count) {
    sizes->smallest_large = sizes->smallest_large ? MIN(sizes->smallest_large, size) : size;
    sizes->largest = MAX(sizes->largest, size);
    if (sizes->large.count >= MOST_EXACT_SIZES &&
        table_find(&sizes->large, &size) == TABLE_ABSENT) {
        unsigned dropped = g_bit_storage((gulong)size) - KEPT_BITS;
        size = MAX(size >> dropped << dropped, sizes->smallest_large);
    }
    uint32_t index = table_intern(&sizes->large, &size);
    if (index == sizes->large_counts.count)
        array_push(&sizes->large_counts, 0);
    sizes->large_counts.items[index] += count;
}

void sizes_write(const struct sizes *sizes, struct store *store) {
    size_array rows = {0};
    int64_t smallest = 0, largest = sizes->largest;
    for (int64_t size = 0; size < SIZES_SMALL; size++) {
        if (!sizes->small[size])
            continue;
        array_push(&rows, (struct size_count){size, sizes->small[size]});
        smallest = smallest ? smallest : size;
        largest = MAX(largest, size);
    }
    for (size_t i = 0; i < sizes->large.count; i++)
        array_push(&rows, (struct size_count){sizes->large.items[i], sizes->large_counts.items[i]});
    rows_write_sizes(&store->sql, &rows);
    array_free(&rows);
    facts_add_int(&store->facts, FACT_SMALLEST_BYTES, smallest ? smallest : sizes->smallest_large);
    facts_add_int(&store->facts, FACT_LARGEST_BYTES, largest);
}

void sizes_free(struct sizes *sizes) {
    table_free(&sizes->large);
    array_free(&sizes->large_counts);
}
