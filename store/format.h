/* How a store's file begins, for whoever must tell one from a capture. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Whether the bytes begin as an SQLite database does. */
static inline bool format_is_store(const uint8_t *bytes, size_t size) {
    static const char magic[] = "SQLite format 3";
    return size >= sizeof magic && memcmp(bytes, magic, sizeof magic) == 0;
}
