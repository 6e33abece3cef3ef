#include "base/table.h"

enum { FEWEST_SLOTS = 64, MOST_ROWS = INT32_MAX };

void table_index_reserve(struct table_index *index, size_t count) {
    if (count >= MOST_ROWS)
        memory_exhausted();
    if (count * 2 >= index->mask) {
        size_t slots = FEWEST_SLOTS;
        while (slots <= count * 3)
            slots *= 2;
        table_index_free(index);
        index->slots = memory_new(uint32_t, slots);
        index->mask = slots - 1;
    }
}

void table_index_update(struct table_index *index, const void *rows, size_t count, size_t size) {
    table_index_reserve(index, count);
    for (; index->rows < count; index->rows++) {
        size_t at = hash_row((const char *)rows + index->rows * size, size);
        while (index->slots[at & index->mask])
            at++;
        index->slots[at & index->mask] = (uint32_t)index->rows + 1;
    }
}

void table_index_clear(struct table_index *index) {
    /* Frees an index that has become too big: wiping costs as much as its largest fill did. */
    if (index->mask > FEWEST_SLOTS && index->rows * 64 < index->mask)
        table_index_free(index);
    else if (index->rows)
        memset(index->slots, 0, (index->mask + 1) * sizeof *index->slots);
    index->rows = 0;
}

void table_index_free(struct table_index *index) {
    g_free(index->slots);
    *index = (struct table_index){0};
}
