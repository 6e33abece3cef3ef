#include "cli/suggest.h"

#include "base/array.h"

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strlen(a) + 1, columns = strlen(b) + 1;
    g_autofree size_t *cost = memory_new(size_t, rows * columns);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            size_t *cell = &cost[i * columns + j];
            *cell = i + j;
            if (i == 0 || j == 0)
                continue;
            *cell = MIN(MIN(*(cell - columns), *(cell - 1)) + 1,
                        *(cell - columns - 1) + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                *cell = MIN(*cell, *(cell - 2 * columns - 2) + 1);
        }
    }
    return cost[rows * columns - 1];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate) {
    size_t length = strlen(suggestion->typed);
    bool is_start = length >= 3 && g_str_has_prefix(candidate, suggestion->typed);
    size_t distance = is_start ? 1 : edit_distance(suggestion->typed, candidate);
    if (distance <= MAX(1, length / 3) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
