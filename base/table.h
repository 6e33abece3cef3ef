/* Interning of fixed-size rows: an array in which equal rows share one id. Ids count up from 0 as
 * first seen. Rows are compared as bytes, so their type must have no padding.
 *
 * The array macros work on a table too. Rows added with array_push() are indexed by the next
 * look-up, so a table that is only ever read costs no hashing. */
#pragma once

#include "base/array.h"

#define TABLE_ABSENT UINT32_MAX

struct table_index {
    uint32_t *slots; /* a row's id plus 1, or 0 */
    size_t mask, rows;
};

#define TABLE(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
        struct table_index index;                                                                  \
    }

static ALWAYS_INLINE uint64_t hash_word(uint64_t word) {
    __extension__ unsigned __int128 product = (unsigned __int128)word * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static ALWAYS_INLINE uint64_t hash_row(const void *row, size_t size) {
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)row + at, MIN(8, size - at));
        hash = hash_word(hash ^ word);
    }
    return hash;
}

/* Makes the index cover `count` rows, with room for one more. */
void table_index_update(struct table_index *index, const void *rows, size_t count, size_t size);
void table_index_reserve(struct table_index *index, size_t count);
void table_index_clear(struct table_index *index);
void table_index_free(struct table_index *index);

/* The slot that holds the row, or the empty one where it belongs. */
static ALWAYS_INLINE uint32_t *table_slot(struct table_index *index, const void *rows, size_t count,
                                          const void *row, size_t size) {
    if (G_UNLIKELY(index->rows != count || count * 2 >= index->mask))
        table_index_update(index, rows, count, size);
    for (size_t at = hash_row(row, size);; at++) {
        uint32_t *slot = &index->slots[at & index->mask];
        if (*slot == 0 || memcmp((const char *)rows + (*slot - 1) * size, row, size) == 0)
            return slot;
    }
}

static ALWAYS_INLINE uint32_t table_find_or_add(struct table_index *index, void *rows,
                                                size_t *count, const void *row, size_t size) {
    uint32_t *slot = table_slot(index, rows, *count, row, size);
    if (*slot == 0) {
        memcpy((char *)rows + *count * size, row, size);
        index->rows = ++*count;
        *slot = (uint32_t)*count;
    }
    return *slot - 1;
}

/* Lets the compiler check that `row` points at the table's own type. */
#define TABLE_ROW(table, row) (1 ? (row) : (table)->items)

/* The id of *row, which is added if it is new. */
#define table_intern(table, row)                                                                   \
    (array_reserve(table, (table)->count + 1),                                                     \
     table_find_or_add(&(table)->index, (table)->items, &(table)->count, TABLE_ROW(table, row),    \
                       sizeof *(table)->items))

/* The id of *row, or TABLE_ABSENT. */
#define table_find(table, row)                                                                     \
    (array_reserve(table, 1), *table_slot(&(table)->index, (table)->items, (table)->count,         \
                                          TABLE_ROW(table, row), sizeof *(table)->items) -         \
                                  1)

/* Makes the index large enough for that many rows, which saves building it again and again. */
#define table_expect(table, rows) table_index_reserve(&(table)->index, rows)

#define table_clear(table) (table_index_clear(&(table)->index), (void)((table)->count = 0))
#define table_free(table) (table_index_free(&(table)->index), array_free(table))
