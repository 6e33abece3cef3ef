/* Integers as decimal text, for the millions of them in an export: printf takes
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
