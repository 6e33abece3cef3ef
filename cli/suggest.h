/* "Did you mean": the candidate nearest to a mistyped word. */
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is near enough */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
