#include "base/array.h"

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t grown = MAX(MAX(needed, *capacity * 2), 8);
    items = g_try_realloc_n(items, grown, item_size);
    if (!items)
        memory_exhausted();
    *capacity = grown;
    return items;
}

void *array_set_count(void *items, size_t *count, size_t *capacity, size_t wanted,
                      size_t item_size) {
    if (!items || wanted > *capacity)
        items = array_grow(items, capacity, wanted, item_size);
    if (wanted > *count)
        memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return items;
}

void array_sort_items(void *items, size_t count, size_t item_size,
                      int (*compare)(const void *, const void *, void *), void *context) {
    if (count > 1)
        qsort_r(items, count, item_size, compare, context);
}
