/* Integers to decimal text, for the millions of them in a store or a page: printf takes several
 * times as long as everything else that is done with them. */
#pragma once

#include "base/compiler.h"

#include <string.h>

enum { DIGITS_ROOM = 24 };

/* Writes `value` at `at`, which has DIGITS_ROOM bytes of room. Returns the end; adds no NUL. */
static ALWAYS_INLINE char *digits_write(char *at, int64_t value) {
    *at = '-';
    at += value < 0;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (G_LIKELY(rest < 100000000)) {
        /* Splits the number into eight bytes, a digit in each, without a branch on its length. */
        uint64_t halves = rest / 10000 | (rest % 10000) << 32;
        uint64_t high = (halves * 10486 >> 20) & 0x7f0000007f;
        uint64_t pairs = high | (halves - high * 100) << 16;
        uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
        uint64_t digits = tens | (pairs - tens * 10) << 8;
        int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
        uint64_t text = GUINT64_TO_LE((digits | 0x3030303030303030) >> zeros * 8);
        memcpy(at, &text, sizeof text);
        return at + 8 - zeros;
    }
    return at + g_snprintf(at, DIGITS_ROOM - 1, "%" G_GUINT64_FORMAT, rest);
}

static inline void digits_append(GString *out, int64_t value) {
    char text[DIGITS_ROOM];
    g_string_append_len(out, text, digits_write(text, value) - text);
}
