/* Integers to and from decimal text, for the millions of them in a store or an export: printf takes
 * several times as long as everything else that is done with them. */
#pragma once

#include "base/compiler.h"

#include <string.h>

enum { DIGITS_ROOM = 24, DIGITS_WIDEST = 20, DIGITS_MARGIN = 3 };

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

/* How many digits `value` needs: none, for 0. */
size_t digits_width(uint64_t value);

/* Spells the values, less `base`, end to end, each in exactly `width` digits, which must be enough.
 * May overwrite the DIGITS_MARGIN bytes before `text`. */
void digits_pack(char *text, size_t width, const uint64_t *values, size_t count, uint64_t base);

/* The reverse, for a text of `size` digits with a NUL after them, and DIGITS_MARGIN readable bytes
 * after that. False if it is not `count` numbers of one width. `count` must not be 0. */
MUST_CHECK bool digits_unpack(const char *text, size_t size, uint64_t *values, size_t count);
