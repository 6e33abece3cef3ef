/* Runs of unsigned numbers in base 256, least digit first, all of one width from 0 to 8 bytes. Each
 * is read and written as a whole word, so a buffer has COLUMN_SLACK more bytes. */
#pragma once

#include "base/compiler.h"

#include <string.h>

enum { COLUMN_WIDEST = 8, COLUMN_SLACK = 8 };

/* How many bytes `value` needs: none, for 0. */
static inline size_t column_width(uint64_t value) {
    return value ? (size_t)(71 - __builtin_clzll(value)) / 8 : 0;
}

static inline uint64_t column_mask(size_t width) {
    return width < COLUMN_WIDEST ? (UINT64_C(1) << 8 * width) - 1 : UINT64_MAX;
}

/* Overwrites the numbers that follow. */
static ALWAYS_INLINE void column_put(uint8_t *at, uint64_t value) {
    value = GUINT64_TO_LE(value);
    memcpy(at, &value, sizeof value);
}

static ALWAYS_INLINE uint64_t column_get(const uint8_t *at, uint64_t mask) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return GUINT64_FROM_LE(value) & mask;
}
