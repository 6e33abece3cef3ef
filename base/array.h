/* Growable arrays. A zeroed one is empty. Keep indexes, not pointers: growth moves the items.
 * The macros evaluate their arguments more than once. */
#pragma once

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef ARRAY(uint32_t) id_array;
typedef ARRAY(const char *) text_array; /* of borrowed strings */

/* Returns `items`, perhaps moved, with room for `needed`. Doubles; checks for overflow. */
MUST_CHECK void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

/* Sets *count to `wanted`; items that this adds are zeroed. */
MUST_CHECK void *array_set_count(void *items, size_t *count, size_t *capacity, size_t wanted,
                                 size_t item_size) __attribute__((returns_nonnull));

void array_sort_items(void *items, size_t count, size_t item_size,
                      int (*compare)(const void *, const void *, void *), void *context);

#define array_reserve(array, needed)                                                               \
    (G_LIKELY((needed) <= (array)->capacity && (array)->items)                                     \
         ? (void)0                                                                                 \
         : (void)((array)->items = array_grow((array)->items, &(array)->capacity, (needed),        \
                                              sizeof *(array)->items)))

#define array_push(array, ...)                                                                     \
    (array_reserve(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),     \
     (void)(array)->count++)

#define array_resize(array, wanted)                                                                \
    ((void)((array)->items = array_set_count((array)->items, &(array)->count, &(array)->capacity,  \
                                             (wanted), sizeof *(array)->items)))

#define array_last(array) ((array)->items[(array)->count - 1])

#define array_sort(array, compare, context)                                                        \
    array_sort_items((array)->items, (array)->count, sizeof *(array)->items, compare, context)

#define array_free(array)                                                                          \
    (g_free((void *)(array)->items), (array)->items = NULL,                                        \
     (void)((array)->count = (array)->capacity = 0))

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
