#include "base/digits.h"

/* Each spells `s` followed by every run of so many digits. */
/* clang-format off */
#define PLUS_1(s) s "0" s "1" s "2" s "3" s "4" s "5" s "6" s "7" s "8" s "9"
#define PLUS_2(s) PLUS_1(s "0") PLUS_1(s "1") PLUS_1(s "2") PLUS_1(s "3") PLUS_1(s "4") \
                  PLUS_1(s "5") PLUS_1(s "6") PLUS_1(s "7") PLUS_1(s "8") PLUS_1(s "9")
#define PLUS_3(s) PLUS_2(s "0") PLUS_2(s "1") PLUS_2(s "2") PLUS_2(s "3") PLUS_2(s "4") \
                  PLUS_2(s "5") PLUS_2(s "6") PLUS_2(s "7") PLUS_2(s "8") PLUS_2(s "9")
#define PLUS_4(s) PLUS_3(s "0") PLUS_3(s "1") PLUS_3(s "2") PLUS_3(s "3") PLUS_3(s "4") \
                  PLUS_3(s "5") PLUS_3(s "6") PLUS_3(s "7") PLUS_3(s "8") PLUS_3(s "9")
/* clang-format on */

const char digit_quads[] = PLUS_4("") "   "; /* read four bytes at a time, from within a quad */

size_t digits_width(uint64_t value) {
    size_t width = 0;
    for (; value; value /= 10)
        width++;
    return width;
}

/* Backwards, four digits at a time: spare zeros land where the next number will be written. */
void digits_pack(char *text, size_t width, const uint64_t *values, size_t count, uint64_t base) {
    for (char *end = text + count * width; end > text; end -= width) {
        uint64_t rest = values[--count] - base;
        char *at = end - 4;
        for (size_t left = width; left > 4; left -= 4, at -= 4, rest /= 10000)
            memcpy(at, digit_quads + 4 * (rest % 10000), 4);
        memcpy(at, digit_quads + 4 * rest, 4);
    }
}

/* The number in the first 1 to 4 of the next four bytes. */
static ALWAYS_INLINE uint32_t read_quad(const char *at, size_t length) {
    uint32_t digits;
    memcpy(&digits, at, sizeof digits);
    digits = (GUINT32_FROM_LE(digits) & 0x0f0f0f0f) << (32 - 8 * length);
    digits = (digits * (1 + (10 << 8)) >> 8) & 0x00ff00ff;
    return digits * (1 + (100 << 16)) >> 16;
}

bool digits_unpack(const char *text, size_t size, uint64_t *values, size_t count) {
    size_t width = size / count;
    if (size % count || width > DIGITS_WIDEST || strspn(text, "0123456789") != size)
        return false;
    if (width == 0) {
        memset(values, 0, count * sizeof *values);
        return true;
    }
    size_t done = (width - 1) % 4 + 1;
    for (size_t i = 0; i < count; i++)
        values[i] = read_quad(text + i * width, done);
    for (; done < width; done += 4)
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] * 10000 + read_quad(text + i * width + done, 4);
    return true;
}
