#include "aggregate/pass/thinning.h"

#include "aggregate/pass/highs.h"
#include "store/rows.h"

/* The pieces of one final epoch, by number. */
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
        int64_t died = clock_piece(thinning->clock, rows.epoch);
        for (size_t i = 0; i < rows.entries.count; i++) {
            struct entry entry = rows.entries.items[i];
            entry.born = (uint32_t)clock_piece(thinning->clock, entry.born);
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

    pthread_mutex_lock(&thinning->sql->lock);
    struct stmt delete =
        stmt_prepare(thinning->sql, "DELETE FROM packed WHERE epoch BETWEEN ? AND ?");
    stmt_bind_int(&delete, group.first);
    stmt_bind_int(&delete, group.last);
    stmt_next(&delete);
    stmt_finish(&delete);
    pthread_mutex_unlock(&thinning->sql->lock);
    for (size_t i = 0; i < count; i++) {
        keys[i].epoch = clock_piece(thinning->clock, group.last);
        sums_flush(&sums[i], thinning->packer, keys[i]);
    }
}

void thinning_finish(const struct thinning *thinning) {
    const struct clock *clock = thinning->clock;
    epoch_array epochs = {0};
    size_t sum_count = SAMPLED + thinning->timed_metrics->count;
    g_autofree struct sums *sums = memory_new(struct sums, sum_count);
    packer_flush(thinning->packer);
    const struct piece_of_time *piece = clock->closed.items, *end = piece + clock->closed.count;
    while (piece < end) {
        struct group group = {clock_epoch(clock, piece->number), piece->number, piece->number,
                              piece->number};
        struct epoch joined = piece->epoch;
        while (++piece < end && clock_epoch(clock, piece->number) == group.epoch) {
            if (piece->epoch.peak_bytes >= joined.peak_bytes + thinning->peak_margin)
                group.with_peak = piece->number;
            group.last = piece->number;
            joined = (struct epoch){piece->epoch.end_ns, piece->epoch.heap_bytes,
                                    MAX(joined.peak_bytes, piece->epoch.peak_bytes),
                                    MAX(joined.rss_bytes, piece->epoch.rss_bytes)};
        }
        if (clock->stride_bits && group.epoch <= clock_epoch(clock, clock->widened))
            join_packed(thinning, group, sums);
        array_push(&epochs, joined);
    }
    for (size_t i = 0; i < sum_count; i++)
        sums_free(&sums[i]);
    packer_flush(thinning->packer);
    rows_write_epochs(thinning->sql, &epochs);
    array_free(&epochs);
}
