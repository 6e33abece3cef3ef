/* Bounds-checked reads of the numbers in an unwind table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A read past the end gives 0, sets `failed`, and leaves nothing more to read. */
struct cfi_bytes {
    const uint8_t *at, *end;
    bool failed;
};

static inline uint64_t cfi_fail(struct cfi_bytes *bytes) {
    bytes->failed = true;
    bytes->at = bytes->end;
    return 0;
}

/* Moves past the next `size` bytes, and gives them. */
static inline struct cfi_bytes cfi_take(struct cfi_bytes *bytes, uint64_t size) {
    if (size > (uint64_t)(bytes->end - bytes->at))
        size = cfi_fail(bytes);
    bytes->at += size;
    return (struct cfi_bytes){bytes->at - size, bytes->at, bytes->failed};
}

/* Of 1, 2, 4 or 8 bytes. */
static inline uint64_t cfi_unsigned(struct cfi_bytes *bytes, unsigned size) {
    struct cfi_bytes field = cfi_take(bytes, size);
    uint64_t number = 0;
    while (field.end > field.at)
        number = number << 8 | *--field.end;
    return number;
}

static inline int64_t cfi_signed(struct cfi_bytes *bytes, unsigned size) {
    return (int64_t)(cfi_unsigned(bytes, size) << (64 - 8 * size)) >> (64 - 8 * size);
}

static inline uint64_t cfi_leb128(struct cfi_bytes *bytes, bool is_signed) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && bytes->at < bytes->end; shift += 7) {
        uint64_t byte = *bytes->at++;
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte >= 0x40 && shift < 57 ? number | UINT64_MAX << (shift + 7)
                                                           : number;
    }
    return cfi_fail(bytes);
}

static inline uint64_t cfi_uleb(struct cfi_bytes *bytes) {
    return cfi_leb128(bytes, false);
}

static inline int64_t cfi_sleb(struct cfi_bytes *bytes) {
    return (int64_t)cfi_leb128(bytes, true);
}
