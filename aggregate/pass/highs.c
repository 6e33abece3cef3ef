#include "aggregate/pass/highs.h"

#include "store/store.h"

void highs_join(const struct packed_table *table, int64_t first, int64_t last, struct sums *highs) {
    /* Within an epoch, the change comes last: the others count from the epoch's start. */
    static const enum entry_kind kinds[] = {ENTRY_HIGH, ENTRY_RISE, ENTRY_CHANGE};
    enum { KINDS = G_N_ELEMENTS(kinds) };
    struct unpacker rows[KINDS];
    bool has_row[KINDS];
    for (size_t i = 0; i < KINDS; i++) {
        unpacker_open(&rows[i], table, (struct entry_key){kinds[i], METRIC_ID_HEAP, first}, last);
        has_row[i] = unpacker_next(&rows[i]);
    }
    struct sums changes = {0};
    for (;;) {
        size_t next = KINDS;
        for (size_t i = 0; i < KINDS; i++)
            if (has_row[i] && (next == KINDS || rows[i].epoch < rows[next].epoch))
                next = i;
        if (next == KINDS)
            break;
        for (size_t i = 0; i < rows[next].entries.count; i++) {
            const struct entry *entry = &rows[next].entries.items[i];
            struct amount *change = sums_at(&changes, (struct sum_key){entry->site, 0});
            struct amount *high = sums_at(highs, (struct sum_key){entry->site, 0}), now = *change;
            amount_add(&now, entry->amount);
            *high = now.value > high->value ? now : *high;
            *change = kinds[next] == ENTRY_CHANGE ? now : *change;
        }
        has_row[next] = unpacker_next(&rows[next]);
    }
    for (size_t i = 0; i < changes.entries.count; i++) { /* the change tells a high at the end */
        struct entry change = changes.entries.items[i];
        struct amount *high = sums_at(highs, (struct sum_key){change.site, 0});
        *high = high->value == change.amount.value ? (struct amount){0} : *high;
    }
    sums_free(&changes);
    for (size_t i = 0; i < KINDS; i++)
        unpacker_close(&rows[i]);
}
