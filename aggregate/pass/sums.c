#include "aggregate/pass/sums.h"

/* A small table is kept nearly empty, since a collision costs a mispredicted branch. */
enum { FEWEST_SLOTS = 1 << 8, MOST_SPARSE_SLOTS = 1 << 14, SPARSE_SHARE = 16 };

void sums_grow(struct sums *sums) {
    size_t slots = MAX(FEWEST_SLOTS, 2 * (sums->mask + 1));
    if (slots > INT32_MAX)
        memory_exhausted();
    g_free(sums->slots);
    sums->slots = memory_new(uint32_t, slots);
    sums->base = 0;
    sums->mask = slots - 1;
    sums->room = slots / (slots <= MOST_SPARSE_SLOTS ? SPARSE_SHARE : 2);
    array_reserve(&sums->entries, sums->room);
    for (uint32_t i = 0; i < sums->entries.count; i++) {
        const struct entry *entry = &sums->entries.items[i];
        uint32_t *slot = sums_home(sums, (struct sum_key){entry->site, entry->born});
        while (*slot)
            slot = sums_next(sums, slot);
        *slot = i + 1;
    }
}

void sums_flush(struct sums *sums, struct packer *packer, struct entry_key key) {
    packer_begin(packer, key);
    for (size_t i = 0; i < sums->entries.count; i++)
        packer_add(packer, sums->entries.items[i]);
    sums->base += (uint32_t)sums->entries.count;
    sums->entries.count = 0;
    if (sums->base > INT32_MAX) {
        memset(sums->slots, 0, (sums->mask + 1) * sizeof *sums->slots);
        sums->base = 0;
    }
}

void sums_free(struct sums *sums) {
    array_free(&sums->entries);
    g_free(sums->slots);
    *sums = (struct sums){0};
}
