/* Lines of folded stacks, and what a file's first lines say about the rest. */
#pragma once

#include "base/compiler.h"

struct folded_count {
    int64_t whole;
    double fraction; /* with the sign of the whole */
};

/* What the word before a line's count is, in a file where that is always a number too. */
enum folded_shape {
    FOLDED_PLAIN,  /* part of the last frame, as in "thread 12" */
    FOLDED_DIFF,   /* the count before, as difffolded.pl writes it */
    FOLDED_EITHER, /* nothing tells which */
};

/* If the last word of the first `*size` bytes is a number with a space before it, reads it and
 * takes it off the size, with that space. */
bool folded_take_count(const char *line, size_t *size, struct folded_count *count);

/* Both take a file's first bytes. */
bool folded_matches(const uint8_t *bytes, size_t size);
enum folded_shape folded_shape_of(const uint8_t *bytes, size_t size);
