/* Takes fields from the front of a line. Each moves *at past the field and any blanks before it, or
 * gives false and leaves it alone. */
#pragma once

#include "base/compiler.h"

#include <errno.h>
#include <string.h>

static inline const char *scan_blanks(const char *at) {
    return at + strspn(at, " \t");
}

static inline bool scan_word(const char **at, const char *word) {
    const char *start = scan_blanks(*at);
    if (strncmp(start, word, strlen(word)) != 0)
        return false;
    *at = start + strlen(word);
    return true;
}

/* A number without a sign, which fits in 64 bits. */
static inline bool scan_number(const char **at, unsigned base, uint64_t *number) {
    const char *start = scan_blanks(*at);
    if (!(base == 16 ? g_ascii_isxdigit(*start) : g_ascii_isdigit(*start)))
        return false;
    char *end;
    errno = 0;
    *number = g_ascii_strtoull(start, &end, base);
    if (errno)
        return false;
    *at = end;
    return true;
}
