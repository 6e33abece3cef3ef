#include "aggregate/pass/sums.h"

struct amount *sums_at(struct sums *sums, struct sum_key key) {
    uint32_t index = table_intern(&sums->keys, &key);
    if (index == sums->amounts.count)
        array_push(&sums->amounts, (struct amount){0});
    return &sums->amounts.items[index];
}

void sums_add(struct sums *sums, struct sum_key key, struct amount amount) {
    amount_add(sums_at(sums, key), amount);
}

void sums_flush(struct sums *sums, struct packer *packer, struct entry_key key) {
    packer_begin(packer, key);
    for (size_t i = 0; i < sums->keys.count; i++) {
        struct sum_key found = sums->keys.items[i];
        packer_add(packer, (struct entry){found.site, found.born, sums->amounts.items[i]});
    }
    table_clear(&sums->keys);
    sums->amounts.count = 0;
}

void sums_free(struct sums *sums) {
    table_free(&sums->keys);
    array_free(&sums->amounts);
}
