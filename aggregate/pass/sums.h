/* Sums of entries by site and birth, for when few of all the sites have any. */
#pragma once

#include "base/table.h"
#include "store/packer.h"

struct sum_key {
    uint32_t site, born;
};

/* A zeroed one is empty. It is emptied at every snapshot, which only moves `base`. */
struct sums {
    ARRAY(struct entry) entries;
    uint32_t *slots; /* an entry's place, counting from `base` + 1; any less is vacant */
    uint32_t base;
    size_t mask, room; /* `room` entries fit before it must grow */
};

void sums_grow(struct sums *sums);

static ALWAYS_INLINE uint32_t *sums_home(const struct sums *sums, struct sum_key key) {
    return &sums->slots[hash_word((uint64_t)key.born << 32 | key.site) & sums->mask];
}

static ALWAYS_INLINE uint32_t *sums_next(const struct sums *sums, const uint32_t *slot) {
    return &sums->slots[(size_t)(slot + 1 - sums->slots) & sums->mask];
}

/* The key's sum, which begins at zero. The next call may move it. */
static ALWAYS_INLINE struct amount *sums_at(struct sums *sums, struct sum_key key) {
    if (G_UNLIKELY(sums->entries.count == sums->room))
        sums_grow(sums);
    struct entry *entries = sums->entries.items;
    uint32_t *slot = sums_home(sums, key);
    for (; G_UNLIKELY(*slot > sums->base); slot = sums_next(sums, slot)) {
        struct entry *entry = &entries[*slot - sums->base - 1];
        if (entry->site == key.site && entry->born == key.born)
            return &entry->amount;
    }
    struct entry *entry = &entries[sums->entries.count++];
    *entry = (struct entry){.site = key.site, .born = key.born};
    *slot = sums->base + (uint32_t)sums->entries.count;
    return &entry->amount;
}

static ALWAYS_INLINE void sums_add(struct sums *sums, struct sum_key key, struct amount amount) {
    amount_add(sums_at(sums, key), amount);
}

/* Writes the sums under `key`, and starts again from nothing. */
void sums_flush(struct sums *sums, struct packer *packer, struct entry_key key);

void sums_free(struct sums *sums);
