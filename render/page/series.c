#include "render/page/series.h"

#include "aggregate/store/packed.h"

void series_init(struct series *series, struct draft *draft) {
    const struct selection *selection = &draft->content->analysis->selection;
    const struct profile *profile = selection->profile;
    *series = (struct series){.draft = draft, .profile = profile};
    run_init(&series->run, draft->row_count);
    size_t most = draft->detail.most_buckets, last = ticks_all(profile).last;
    int64_t width_ns = last < most ? 0 : profile_duration_ns(profile) / (int64_t)most + 1;
    for (size_t tick = 0, first = 0; tick <= last; tick++) {
        const struct epoch *now = &profile->ticks.items[tick];
        if (tick == last || tick + 1 == selection->range.first || tick == selection->range.last ||
            !width_ns || now[0].end_ns / width_ns != now[1].end_ns / width_ns) {
            array_push(&series->buckets, (struct range){first, tick});
            first = tick + 1;
        }
    }
}

void series_free(struct series *series) {
    array_free(&series->buckets);
    run_free(&series->run);
}

size_t series_bucket(const struct series *series, size_t tick) {
    size_t bucket = 0;
    while (series->buckets.items[bucket].last < tick)
        bucket++;
    return bucket;
}

json_t *series_total(struct series *series, const struct amount *by_site) {
    struct draft *draft = series->draft;
    size_t start = draft->numbers.count;
    for (size_t site = 0; site < series->profile->sites.count; site++)
        if (draft->rows[site] != NO_ROW && !amount_is_zero(by_site[site]))
            run_add(&series->run, draft->rows[site], by_site[site]);
    run_flush(&series->run, 0, 0, &draft->numbers);
    return numbers_since(&draft->numbers, start);
}

/* Adds `sign` times the entries of the epochs from key.epoch to before `end`. */
static void add(struct series *series, struct process *process, struct packed_key key, int64_t end,
                int64_t sign) {
    if (key.epoch >= end)
        return;
    const uint32_t *rows = series->draft->rows + process->first_site;
    struct unpacker packed;
    unpacker_open(&packed, &process->store.sql, key, end - 1, process->site_count);
    while (unpacker_next(&packed)) {
        for (size_t i = 0; i < packed.entries.count; i++) {
            const struct entry *entry = &packed.entries.items[i];
            if (rows[entry->site] != NO_ROW)
                run_add(&series->run, rows[entry->site],
                        (struct amount){sign * entry->amount.value, sign * entry->amount.count});
        }
    }
    unpacker_close(&packed);
}

static int64_t epoch_at(const struct process *process, size_t tick) {
    return (int64_t)ticks_epoch(process, tick);
}

json_t *series_changes(struct series *series, const struct metric *metric) {
    number_bytes *numbers = &series->draft->numbers;
    size_t start = numbers->count;
    for (size_t bucket = 0; bucket < series->buckets.count; bucket++) {
        struct range ticks = series->buckets.items[bucket];
        for (size_t i = 0; i < series->profile->processes.count; i++) {
            struct process *process = series->profile->processes.items[i];
            int64_t id = process_metric_id(process, metric);
            struct packed_key key = {PACKED_CHANGE,
                                     metric->timeline == TIMELINE_HEAP ? STORE_HEAP : id,
                                     epoch_at(process, ticks.first)};
            if (id >= 0)
                add(series, process, key, epoch_at(process, ticks.last + 1), 1);
        }
        run_flush(&series->run, bucket, bucket, numbers);
    }
    return numbers_since(numbers, start);
}

/* Adds the way from the peak of one epoch to that of a later one. Either is -1 for holding nothing,
 * as a process does before it begins and after it ends. */
static void add_move(struct series *series, struct process *process, int64_t from, int64_t to) {
    if (from == to)
        return;
    if (from >= 0)
        add(series, process, (struct packed_key){PACKED_RISE, STORE_HEAP, from}, from + 1, -1);
    if (to < 0) {
        add(series, process, (struct packed_key){PACKED_CHANGE, STORE_HEAP, 0}, from, -1);
        return;
    }
    add(series, process, (struct packed_key){PACKED_CHANGE, STORE_HEAP, MAX(from, 0)}, to, 1);
    add(series, process, (struct packed_key){PACKED_RISE, STORE_HEAP, to}, to + 1, 1);
}

json_t *series_peaks(struct series *series, const bool *chosen, json_t *heights) {
    const struct profile *profile = series->profile;
    number_bytes *numbers = &series->draft->numbers;
    size_t start = numbers->count;
    g_autofree int64_t *bounds = ticks_peak_bounds(profile, chosen);
    g_autofree int64_t *reached = memory_new(int64_t, profile->processes.count); /* plus 1 */
    for (size_t bucket = 0; bucket < series->buckets.count; bucket++) {
        struct range ticks = series->buckets.items[bucket];
        size_t peak = ticks.first;
        for (size_t tick = ticks.first; tick <= ticks.last; tick++)
            peak = bounds[tick] > bounds[peak] ? tick : peak;
        json_array_append_new(heights, json_integer(bounds[peak]));
        for (size_t i = 0; i < profile->processes.count; i++) {
            struct process *process = profile->processes.items[i];
            bool counts = (!chosen || chosen[i]) && ticks_alive(process, peak);
            int64_t epoch = counts ? epoch_at(process, peak) : -1;
            add_move(series, process, reached[i] - 1, epoch);
            reached[i] = epoch + 1;
        }
        run_flush(&series->run, bucket, bucket, numbers);
    }
    return numbers_since(numbers, start);
}

typedef ARRAY(struct entry) entry_array;

/* Sorts the lifetimes that ended from key.epoch to `last` by the bucket that they began in. */
static void sort_lifetimes(struct series *series, struct process *process, struct packed_key key,
                           int64_t last, const uint32_t *bucket_by_tick, entry_array *by_birth) {
    const uint32_t *rows = series->draft->rows + process->first_site;
    struct unpacker packed;
    unpacker_open(&packed, &process->store.sql, key, last, process->site_count);
    while (unpacker_next(&packed)) {
        for (size_t i = 0; i < packed.entries.count; i++) {
            struct entry entry = packed.entries.items[i];
            entry.site = rows[entry.site];
            if (entry.site == NO_ROW || entry.born >= process->end_ticks.count)
                continue;
            entry_array *born = &by_birth[bucket_by_tick[process->end_ticks.items[entry.born]]];
            array_push(born, entry);
        }
    }
    unpacker_close(&packed);
}

json_t *series_lifetimes(struct series *series) {
    const struct profile *profile = series->profile;
    number_bytes *numbers = &series->draft->numbers;
    size_t start = numbers->count, count = series->buckets.count;
    g_autofree uint32_t *bucket_by_tick = memory_new(uint32_t, profile->ticks.count);
    for (size_t tick = 1; tick < profile->ticks.count; tick++) {
        uint32_t before = bucket_by_tick[tick - 1];
        bucket_by_tick[tick] = before + (tick > series->buckets.items[before].last);
    }
    g_autofree entry_array *by_birth = memory_new(entry_array, count);
    for (size_t died = 1; died <= count; died++) {
        for (size_t i = 0; i < profile->processes.count; i++) {
            struct process *process = profile->processes.items[i];
            struct packed_key key = {PACKED_LIFETIME, STORE_HEAP, PACKED_NO_EPOCH};
            int64_t last = 0;
            if (died < count) {
                key.epoch = epoch_at(process, series->buckets.items[died].first);
                last = epoch_at(process, series->buckets.items[died].last + 1) - 1;
            }
            sort_lifetimes(series, process, key, last, bucket_by_tick, by_birth);
        }
        for (size_t born = 0; born < count; born++) {
            entry_array *entries = &by_birth[born];
            for (size_t i = 0; born < died && i < entries->count; i++)
                run_add(&series->run, entries->items[i].site, entries->items[i].amount);
            if (born < died && entries->count)
                run_flush(&series->run, born, died, numbers);
            array_free(entries);
        }
    }
    return numbers_since(numbers, start);
}
