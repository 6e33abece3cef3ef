#include "aggregate/pass/sizes.h"

/* Past this many distinct sizes, a new one is rounded down to KEPT_BITS significant bits (0.05%),
 * so that a buffer that grows a byte at a time cannot make the table follow the events. */
enum { MOST_EXACT_SIZES = 1 << 17, KEPT_BITS = 12 };

void sizes_add_large(struct sizes *sizes, int64_t size) {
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
    sizes->large_counts.items[index]++;
}

static void write_row(struct stmt *insert, int64_t size, int64_t count) {
    stmt_bind_int(insert, size);
    stmt_bind_int(insert, count);
    stmt_next(insert);
}

void sizes_write(const struct sizes *sizes, struct store *store) {
    struct stmt insert = stmt_prepare(&store->sql, "INSERT INTO size VALUES (?, ?)");
    int64_t smallest = 0, largest = sizes->largest;
    for (int64_t size = 0; size < SIZES_SMALL; size++) {
        if (!sizes->small[size])
            continue;
        write_row(&insert, size, sizes->small[size]);
        smallest = smallest ? smallest : size;
        largest = MAX(largest, size);
    }
    for (size_t i = 0; i < sizes->large.count; i++)
        write_row(&insert, sizes->large.items[i], sizes->large_counts.items[i]);
    stmt_finish(&insert);
    facts_add_int(&store->facts, FACT_SMALLEST_BYTES, smallest ? smallest : sizes->smallest_large);
    facts_add_int(&store->facts, FACT_LARGEST_BYTES, largest);
}

void sizes_free(struct sizes *sizes) {
    table_free(&sizes->large);
    array_free(&sizes->large_counts);
}
