/* Sums of entries by site and birth, for when few of all the sites have any. */
#pragma once

#include "base/table.h"
#include "store/packer.h"

struct sum_key {
    uint32_t site, born;
};

struct sums {
    TABLE(struct sum_key) keys;
    ARRAY(struct amount) amounts;
};

/* The key's sum, which begins at zero. The next call may move it. */
struct amount *sums_at(struct sums *sums, struct sum_key key);

void sums_add(struct sums *sums, struct sum_key key, struct amount amount);

/* Writes the sums under `key`, and starts again from nothing. */
void sums_flush(struct sums *sums, struct packer *packer, struct entry_key key);

void sums_free(struct sums *sums);
