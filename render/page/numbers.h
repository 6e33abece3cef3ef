/* The bulk of a page's data: lists of integers as varints, which its JSON refers to by position. */
#pragma once

#include "base/array.h"
#include "model/amount.h"

#include <jansson.h>

typedef ARRAY(uint8_t) number_bytes;

void numbers_put(number_bytes *numbers, int64_t value);

/* The reference to everything that was put since the count was `start`. */
MUST_CHECK json_t *numbers_since(const number_bytes *numbers, size_t start);

/* Moves another list to the end. */
void numbers_append(number_bytes *numbers, number_bytes *more);

/* Amounts by row, of which few are set at a time. A series is a list of runs of them. */
struct run {
    struct amount *amounts;
    uint64_t *touched; /* a bit for each row */
    size_t words;
};

void run_init(struct run *run, size_t rows);
void run_free(struct run *run);

static inline void run_add(struct run *run, uint32_t row, struct amount amount) {
    amount_add(&run->amounts[row], amount);
    run->touched[row / 64] |= UINT64_C(1) << row % 64;
}

/* Puts the two time buckets that the run is about, then each row's distance from the one before,
 * value and count, then a distance of 0. Empties the run. */
void run_flush(struct run *run, size_t first, size_t last, number_bytes *numbers);
