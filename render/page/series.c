#include "render/page/series.h"

#include "analysis/select/peaks.h"

void series_init(struct series *series, struct draft *draft, const struct selection *selection,
                 const uint32_t *rows, size_t row_count) {
    const struct profile *profile = selection->profile;
    *series =
        (struct series){.draft = draft, .profile = profile, .rows = rows, .row_count = row_count};
    run_init(&series->run, row_count);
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

json_t *series_total(struct series *series, const struct amount *by_site,
                     const struct process *process) {
    struct draft *draft = series->draft;
    size_t start = draft->numbers.count;
    size_t first = process ? process->first_site : 0;
    size_t end = first + (process ? process->site_count : series->profile->sites.count);
    for (size_t site = first; site < end; site++)
        if (series->rows[site] != NO_ROW && !amount_is_zero(by_site[site]))
            run_add(&series->run, series->rows[site], by_site[site]);
    run_flush(&series->run, 0, 0, &draft->numbers);
    return numbers_since(&draft->numbers, start);
}

/* Adds `sign` times the entries of the epochs from key.epoch to before `end`, to one run or two. */
static void add(struct series *series, struct process *process, struct entry_key key, int64_t end,
                int64_t sign, struct run *also) {
    if (key.epoch >= end)
        return;
    const uint32_t *rows = series->rows + process->first_site;
    struct entry_reader batch = entries_open(&process->entries, key, end - 1);
    while (entries_next(&batch)) {
        for (size_t i = 0; i < batch.count; i++) {
            const struct entry *entry = &batch.items[i];
            struct amount amount = {sign * entry->amount.value, sign * entry->amount.count};
            if (rows[entry->site] == NO_ROW)
                continue;
            run_add(&series->run, rows[entry->site], amount);
            if (also)
                run_add(also, rows[entry->site], amount);
        }
    }
    entries_close(&batch);
}

static int64_t epoch_at(const struct process *process, size_t tick) {
    return (int64_t)ticks_epoch(process, tick);
}

json_t *series_samples(struct series *series, const struct metric *metric) {
    number_bytes *numbers = &series->draft->numbers;
    size_t start = numbers->count;
    for (size_t bucket = 0; bucket < series->buckets.count; bucket++) {
        struct range ticks = series->buckets.items[bucket];
        for (size_t i = 0; i < series->profile->processes.count; i++) {
            struct process *process = series->profile->processes.items[i];
            struct entry_key key = {ENTRY_CHANGE, process_metric_id(process, metric),
                                    epoch_at(process, ticks.first)};
            add(series, process, key, epoch_at(process, ticks.last + 1), 1, NULL);
        }
        run_flush(&series->run, bucket, bucket, numbers);
    }
    return numbers_since(numbers, start);
}

/* How much of a process the peaks so far add up to. */
struct progress {
    int64_t epochs; /* the changes of so many */
    int64_t rise;   /* and the rise of this one, plus 1 */
};

/* Moves on to an epoch. Its changes go into both runs, so they are read once. */
static void advance(struct series *series, struct process *process, struct progress *progress,
                    int64_t epoch, struct run *changes) {
    add(series, process, (struct entry_key){ENTRY_CHANGE, METRIC_ID_HEAP, progress->epochs}, epoch,
        1, changes);
    progress->epochs = MAX(progress->epochs, epoch);
}

static void add_rise(void *context, uint32_t site, struct amount rise) {
    struct series *series = context;
    if (series->rows[site] != NO_ROW)
        run_add(&series->run, series->rows[site], rise);
}

static void undo_rise(void *context, uint32_t site, struct amount rise) {
    add_rise(context, site, amount_minus((struct amount){0}, rise));
}

/* Makes the peaks add up to what the process holds at the peak of a tick: nothing, if it has not
 * begun or has ended. */
static void move_to_peak(struct series *series, const struct peaks *peaks, size_t index,
                         struct progress *progress, size_t tick, struct run *changes) {
    struct process *process = series->profile->processes.items[index];
    int64_t epoch = epoch_at(process, tick), rise = ticks_alive(process, tick) ? epoch + 1 : 0;
    advance(series, process, progress, epoch, changes);
    if (progress->rise && progress->rise != rise)
        peaks_visit_rise(peaks, index, progress->rise - 1, undo_rise, series);
    if (rise && progress->rise != rise)
        peaks_visit_rise(peaks, index, epoch, add_rise, series);
    progress->rise = rise;
    if (progress->epochs == (int64_t)process->epochs.count) {
        add(series, process, (struct entry_key){ENTRY_CHANGE, METRIC_ID_HEAP, 0}, epoch, -1, NULL);
        progress->epochs = INT64_MAX;
    }
}

void series_heap(struct series *series, const struct selection *selection, json_t *scope) {
    const bool *chosen = selection->filter.processes;
    const struct profile *profile = series->profile;
    number_bytes *numbers = &series->draft->numbers, later = {0};
    size_t start = numbers->count;
    struct peaks peaks;
    peaks_find(&peaks, selection);
    g_autofree struct progress *progress = memory_new(struct progress, profile->processes.count);
    json_t *heights = json_array();
    struct run changes;
    run_init(&changes, series->row_count);
    for (size_t bucket = 0; bucket < series->buckets.count; bucket++) {
        struct range ticks = series->buckets.items[bucket];
        size_t peak = peaks_highest(&peaks, ticks);
        json_array_append_new(heights, json_integer(peaks.bytes[peak]));
        for (size_t i = 0; i < profile->processes.count; i++)
            if (!chosen || chosen[i])
                move_to_peak(series, &peaks, i, &progress[i], peak, &changes);
        run_flush(&series->run, bucket, bucket, numbers);
        for (size_t i = 0; i < profile->processes.count; i++) {
            struct process *process = profile->processes.items[i];
            if (!chosen || chosen[i])
                advance(series, process, &progress[i], epoch_at(process, ticks.last + 1), &changes);
        }
        run_flush(&changes, bucket, bucket, &later);
    }
    run_free(&series->run); /* it has what followed the last peak */
    run_init(&series->run, series->row_count);
    json_object_set_new(scope, "heights", heights);
    json_object_set_new(scope, "peaks", numbers_since(numbers, start));
    start = numbers->count;
    numbers_append(numbers, &later);
    json_object_set_new(scope, "changes", numbers_since(numbers, start));
    run_free(&changes);
    peaks_free(&peaks);
}

/* The lifetimes that ended in one bucket, chained by the earlier one that they began in. */
struct births {
    ARRAY(struct entry) entries; /* a row, and for `born` the chain's next entry, counting from 1 */
    uint32_t *first;             /* by bucket, counting from 1 */
};

static void chain_lifetimes(const struct series *series, struct process *process, size_t died,
                            const uint32_t *bucket_by_tick, struct births *births) {
    struct entry_key key = {ENTRY_LIFETIME, METRIC_ID_HEAP, NO_EPOCH};
    int64_t last = 0;
    if (died < series->buckets.count) {
        key.epoch = epoch_at(process, series->buckets.items[died].first);
        last = epoch_at(process, series->buckets.items[died].last + 1) - 1;
    }
    const uint32_t *rows = series->rows + process->first_site;
    struct entry_reader batch = entries_open(&process->entries, key, last);
    while (entries_next(&batch)) {
        for (size_t i = 0; i < batch.count; i++) {
            struct entry entry = batch.items[i];
            entry.site = rows[entry.site];
            if (entry.site == NO_ROW || entry.born >= process->end_ticks.count)
                continue;
            uint32_t bucket = bucket_by_tick[process->end_ticks.items[entry.born]];
            if (bucket >= died)
                continue;
            entry.born = births->first[bucket];
            array_push(&births->entries, entry);
            births->first[bucket] = (uint32_t)births->entries.count;
        }
    }
    entries_close(&batch);
}

void series_lifetimes(const struct series *series, size_t part, number_bytes *numbers) {
    const struct profile *profile = series->profile;
    size_t count = series->buckets.count;
    struct run run;
    run_init(&run, series->row_count);
    g_autofree uint32_t *bucket_by_tick = memory_new(uint32_t, profile->ticks.count);
    for (size_t tick = 1; tick < profile->ticks.count; tick++) {
        uint32_t before = bucket_by_tick[tick - 1];
        bucket_by_tick[tick] = before + (tick > series->buckets.items[before].last);
    }
    struct births births = {.first = memory_new(uint32_t, count)};
    for (size_t died = count * part / LIFETIME_PARTS + 1;
         died <= count * (part + 1) / LIFETIME_PARTS; died++) {
        for (size_t i = 0; i < profile->processes.count; i++)
            chain_lifetimes(series, profile->processes.items[i], died, bucket_by_tick, &births);
        for (size_t born = 0; births.entries.count && born < died; born++) {
            if (!births.first[born])
                continue;
            for (uint32_t *next = &births.first[born]; *next;) {
                const struct entry *entry = &births.entries.items[*next - 1];
                run_add(&run, entry->site, entry->amount);
                *next = entry->born;
            }
            run_flush(&run, born, died, numbers);
        }
        births.entries.count = 0;
    }
    array_free(&births.entries);
    g_free(births.first);
    run_free(&run);
}

int64_t series_first_census(const struct series *series, const bool *chosen) {
    size_t first = series->buckets.count;
    for (size_t i = 0; i < series->profile->processes.count; i++) {
        const struct process *process = series->profile->processes.items[i];
        for (size_t at = 0; at < first && process->censuses.count && (!chosen || chosen[i]); at++)
            if (ticks_censuses_before(process, series->buckets.items[at].last + 1))
                first = at;
    }
    return first < series->buckets.count ? (int64_t)first : -1;
}
