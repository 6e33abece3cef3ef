/* Rows of loosely typed values: what a query gives, and what an answer is stored as. */
#pragma once

#include "base/compiler.h"

#include <string.h>

enum value_type { VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BLOB };

struct value {
    enum value_type type;
    int64_t integer;
    double real;
    const char *bytes; /* borrowed, and may hold a NUL. A query spells its numbers here too */
    size_t size;
};

static inline struct value value_integer(int64_t integer) {
    return (struct value){.type = VALUE_INTEGER, .integer = integer};
}

/* NULL gives a null value. */
static inline struct value value_text(const char *text) {
    return text ? (struct value){.type = VALUE_TEXT, .bytes = text, .size = strlen(text)}
                : (struct value){.type = VALUE_NULL};
}

struct row_source {
    size_t column_count;
    char **names;
    /* The next row's values, valid until the next call; NULL after the last row, or a fault. */
    const struct value *(*next)(struct row_source *source);
};
