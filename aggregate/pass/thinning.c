#include "aggregate/pass/thinning.h"

#include "aggregate/pass/highs.h"
#include "store/rows.h"

/* The numbers of the epochs that are joined into one. */
struct group {
    int64_t epoch, first, last, with_peak;
};

enum { RISES, HIGHS, LIFETIMES, CHANGES, SAMPLED };

static void gather(const struct thinning *thinning, struct sums *sums, struct entry_key from,
                   int64_t last) {
    struct unpacker rows;
    unpacker_open(&rows, &(struct packed_table){thinning->sql, thinning->site_count, 0}, from,
                  last);
    while (unpacker_next(&rows)) {
        int64_t died = clock_number(thinning->clock, rows.epoch);
        for (size_t i = 0; i < rows.entries.count; i++) {
            struct entry entry = rows.entries.items[i];
            entry.born = (uint32_t)clock_number(thinning->clock, entry.born);
            if (from.kind != ENTRY_LIFETIME || entry.born != died)
                sums_add(sums, (struct sum_key){entry.site, entry.born}, entry.amount);
        }
    }
    unpacker_close(&rows);
}

static void join_packed(const struct thinning *thinning, struct group group, struct sums *sums) {
    size_t count = SAMPLED + thinning->timed_metrics->count;
    g_autofree struct entry_key *keys = memory_new(struct entry_key, count);
    for (size_t i = 0; i < count; i++) {
        int64_t metric = i < SAMPLED ? METRIC_ID_HEAP : thinning->timed_metrics->items[i - SAMPLED];
        keys[i] =
            (struct entry_key){i == LIFETIMES ? ENTRY_LIFETIME : ENTRY_CHANGE, metric, group.first};
        if (i != HIGHS)
            gather(thinning, &sums[i], keys[i], i == RISES ? group.with_peak - 1 : group.last);
    }
    keys[RISES] = (struct entry_key){ENTRY_RISE, METRIC_ID_HEAP, group.with_peak};
    gather(thinning, &sums[RISES], keys[RISES], group.with_peak);
    keys[HIGHS].kind = ENTRY_HIGH;
    highs_join(&(struct packed_table){thinning->sql, thinning->site_count, 0}, group.first,
               group.last, &sums[HIGHS]);

    packed_delete(thinning->sql, group.first, group.last);
    for (size_t i = 0; i < count; i++) {
        keys[i].epoch = clock_number(thinning->clock, group.last);
        sums_flush(&sums[i], thinning->packer, keys[i]);
    }
}

void thinning_finish(const struct thinning *thinning) {
    const struct clock *clock = thinning->clock;
    epoch_array epochs = {0};
    size_t sum_count = SAMPLED + thinning->timed_metrics->count;
    g_autofree struct sums *sums = memory_new(struct sums, sum_count);
    packer_flush(thinning->packer);
    const struct closed_epoch *closed = clock->closed.items, *end = closed + clock->closed.count;
    while (closed < end) {
        struct group group = {clock_final_epoch(clock, closed->number), closed->number,
                              closed->number, closed->number};
        struct epoch joined = closed->epoch;
        while (++closed < end && clock_final_epoch(clock, closed->number) == group.epoch) {
            if (closed->epoch.peak_bytes >= joined.peak_bytes + thinning->peak_margin)
                group.with_peak = closed->number;
            group.last = closed->number;
            joined = (struct epoch){closed->epoch.end_ns, closed->epoch.heap_bytes,
                                    MAX(joined.peak_bytes, closed->epoch.peak_bytes),
                                    MAX(joined.rss_bytes, closed->epoch.rss_bytes)};
        }
        if (clock->stride_bits && group.epoch <= clock_final_epoch(clock, clock->widened))
            join_packed(thinning, group, sums);
        array_push(&epochs, joined);
    }
    for (size_t i = 0; i < sum_count; i++)
        sums_free(&sums[i]);
    packer_flush(thinning->packer);
    rows_write_epochs(thinning->sql, &epochs);
    array_free(&epochs);
}
