/* Integers to and from decimal text, for the millions of them in a store or an export: printf takes
 * several times as long as everything else that is done with them. */
#pragma once

#include "base/compiler.h"

#include <string.h>

enum { DIGITS_ROOM = 24 };

extern const char digit_quads[]; /* "0000" to "9999", end to end */

static ALWAYS_INLINE char *digits_write_short(char *at, uint64_t below_10000) {
    size_t zeros = (size_t)(below_10000 < 10) + (below_10000 < 100) + (below_10000 < 1000);
    memcpy(at, digit_quads + 4 * below_10000 + zeros, 4);
    return at + 4 - zeros;
}

/* Writes `value` at `at`, which has DIGITS_ROOM bytes of room. Returns the end; adds no NUL. */
static ALWAYS_INLINE char *digits_write(char *at, int64_t value) {
    *at = '-';
    at += value < 0;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (G_LIKELY(rest < 10000))
        return digits_write_short(at, rest);
    if (G_UNLIKELY(rest >= 100000000))
        return at + g_snprintf(at, DIGITS_ROOM - 1, "%" G_GUINT64_FORMAT, rest);
    at = digits_write_short(at, rest / 10000);
    memcpy(at, digit_quads + 4 * (rest % 10000), 4);
    return at + 4;
}

/* Exactly eight digits. Returns the end. */
static ALWAYS_INLINE char *digits_write_eight(char *at, uint32_t value) {
    memcpy(at, digit_quads + 4 * (size_t)(value / 10000 % 10000), 4);
    memcpy(at + 4, digit_quads + 4 * (size_t)(value % 10000), 4);
    return at + 8;
}

/* The number that begins the next eight bytes, all of which must be readable. *length says how
 * many digits it has there; with none, the number means nothing. */
static ALWAYS_INLINE uint64_t digits_read(const char *at, size_t *length) {
    uint64_t text;
    memcpy(&text, at, sizeof text);
    text = GUINT64_FROM_LE(text);
    uint64_t others =
        ((text + 0x4646464646464646) | (text - 0x3030303030303030)) & 0x8080808080808080;
    *length = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    uint64_t digits = (text & 0x0f0f0f0f0f0f0f0f) << (-*length * 8 & 63);
    digits = (digits * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
    digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
    return digits * (1 + (UINT64_C(10000) << 32)) >> 32;
}
