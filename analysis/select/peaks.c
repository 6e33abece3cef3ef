#include "analysis/select/peaks.h"

static bool is_narrowed(const struct selection *selection, size_t index) {
    const struct process *process = selection->profile->processes.items[index];
    const bool *sites = selection->filter.sites;
    return sites && filter_has_process(&selection->filter, index) &&
           memchr(sites + process->first_site, false, process->site_count);
}

bool peaks_are_own(const struct selection *selection) {
    for (size_t i = 0; i < selection->profile->processes.count; i++)
        if (is_narrowed(selection, i))
            return true;
    return false;
}

/* One chosen site. All but `held` and `most` count from the start of the epoch being read. */
struct site_state {
    int64_t held, most; /* at the start of that epoch; at any time before it */
    int64_t change, died, high;
    bool is_touched;
};

/* What an epoch's entries of one kind add up to. */
struct split_sum {
    int64_t chosen, others;
};

struct scan {
    const struct process *process;
    const bool *chosen; /* by the process's sites, as is `sites` */
    struct site_state *sites;
    id_array touched;
    struct entry_reader rows[ENTRY_KINDS];
    bool has_row[ENTRY_KINDS];
    struct split_sum held;
    int64_t sum_of_most;
    int64_t slack_bytes; /* negative if the store has no highs */
};

static void note_entry(struct scan *scan, enum entry_kind kind, const struct entry *entry) {
    struct site_state *site = &scan->sites[entry->site];
    if (!site->is_touched)
        array_push(&scan->touched, entry->site);
    site->is_touched = true;
    if (kind == ENTRY_LIFETIME)
        site->died += entry->amount.value;
    else
        site->high = MAX(site->high, entry->amount.value);
    if (kind == ENTRY_CHANGE)
        site->change += entry->amount.value;
}

static struct split_sum read_epoch(struct scan *scan, enum entry_kind kind, int64_t epoch) {
    struct split_sum sum = {0};
    struct entry_reader *rows = &scan->rows[kind];
    for (; scan->has_row[kind] && rows->epoch <= epoch; scan->has_row[kind] = entries_next(rows)) {
        for (size_t i = 0; i < rows->count; i++) {
            const struct entry *entry = &rows->items[i];
            *(scan->chosen[entry->site] ? &sum.chosen : &sum.others) += entry->amount.value;
            if (scan->chosen[entry->site])
                note_entry(scan, kind, entry);
        }
    }
    return sum;
}

static void consider(struct moment *best, struct moment moment) {
    /* Of equal highs the first site's wins, in whatever order a store gives an epoch's entries. */
    bool is_tie = moment.bytes == best->bytes && best->kind == MOMENT_HIGH;
    if (moment.bytes > best->bytes || (is_tie && moment.site < best->site))
        *best = moment;
}

static struct moment scan_epoch(struct scan *scan, int64_t epoch) {
    struct split_sum start = scan->held, rise = read_epoch(scan, ENTRY_RISE, epoch);
    struct split_sum change = read_epoch(scan, ENTRY_CHANGE, epoch);
    struct split_sum died = read_epoch(scan, ENTRY_LIFETIME, epoch);
    read_epoch(scan, ENTRY_HIGH, epoch);
    scan->held = (struct split_sum){start.chosen + change.chosen, start.others + change.others};

    struct moment best = {MOMENT_PEAK, .bytes = start.chosen + rise.chosen};
    consider(&best, (struct moment){MOMENT_START, .bytes = start.chosen});
    consider(&best, (struct moment){MOMENT_END, .bytes = scan->held.chosen});
    int64_t sum_of_highs = start.chosen;
    for (size_t i = 0; i < scan->touched.count; i++) {
        struct site_state *site = &scan->sites[scan->touched.items[i]];
        /* Beside a site's high, only the blocks that outlast the epoch were certainly there. */
        consider(&best,
                 (struct moment){MOMENT_HIGH, scan->touched.items[i],
                                 .bytes = start.chosen - (died.chosen - site->died) + site->high});
        sum_of_highs += site->high;
        int64_t most = MAX(site->most, site->held + site->high);
        scan->sum_of_most += most - site->most;
        *site = (struct site_state){.held = site->held + site->change, .most = most};
    }
    scan->touched.count = 0;

    int64_t bound = scan->process->epochs.items[epoch].peak_bytes - (start.others - died.others);
    if (scan->slack_bytes >= 0)
        bound = MIN(bound, MIN(sum_of_highs + scan->slack_bytes, scan->sum_of_most));
    best.bound_bytes = MAX(bound, best.bytes);
    return best;
}

static struct moment *find_moments(struct process *process, const bool *sites) {
    struct scan scan = {.process = process,
                        .chosen = sites + process->first_site,
                        .sites = memory_new(struct site_state, process->site_count),
                        .slack_bytes = facts_int(process->facts, FACT_HIGH_SLACK_BYTES)};
    int64_t epochs = (int64_t)process->epochs.count;
    for (enum entry_kind kind = ENTRY_CHANGE; kind < ENTRY_KINDS; kind++) {
        scan.rows[kind] = entries_open(&process->entries,
                                       (struct entry_key){kind, METRIC_ID_HEAP, 0}, epochs - 1);
        scan.has_row[kind] = entries_next(&scan.rows[kind]);
    }
    struct moment *moments = memory_new(struct moment, process->epochs.count);
    for (int64_t epoch = 0; epoch < epochs; epoch++)
        moments[epoch] = scan_epoch(&scan, epoch);
    for (enum entry_kind kind = ENTRY_CHANGE; kind < ENTRY_KINDS; kind++)
        entries_close(&scan.rows[kind]);
    array_free(&scan.touched);
    g_free(scan.sites);
    return moments;
}

static void add_moments(struct peaks *peaks, const struct process *process,
                        const struct moment *moments) {
    size_t tick = process->first_tick;
    for (size_t epoch = 0; epoch < process->epochs.count; epoch++) {
        for (; tick <= process->end_ticks.items[epoch]; tick++) {
            peaks->bytes[tick] += moments[epoch].bytes;
            peaks->bound_bytes[tick] += moments[epoch].bound_bytes;
        }
    }
}

void peaks_find(struct peaks *peaks, const struct selection *selection) {
    const struct profile *profile = selection->profile;
    size_t count = profile->processes.count;
    *peaks = (struct peaks){.selection = selection, .moments = memory_new(struct moment *, count)};
    g_autofree bool *whole = memory_new(bool, count);
    for (size_t i = 0; i < count; i++) {
        if (profile->processes.items[i]->traces_heap && is_narrowed(selection, i))
            peaks->moments[i] = find_moments(profile->processes.items[i], selection->filter.sites);
        whole[i] = !peaks->moments[i] && filter_has_process(&selection->filter, i);
    }
    peaks->bytes = ticks_peak_bounds(profile, whole);
    peaks->bound_bytes = g_memdup2(peaks->bytes, profile->ticks.count * sizeof *peaks->bytes);
    for (size_t i = 0; i < count; i++)
        if (peaks->moments[i])
            add_moments(peaks, profile->processes.items[i], peaks->moments[i]);
}

void peaks_free(struct peaks *peaks) {
    for (size_t i = 0; peaks->moments && i < peaks->selection->profile->processes.count; i++)
        g_free(peaks->moments[i]);
    g_free(peaks->moments);
    g_free(peaks->bytes);
    g_free(peaks->bound_bytes);
}

size_t peaks_highest(const struct peaks *peaks, struct range range) {
    return ticks_highest(peaks->selection->profile, peaks->bytes, range);
}

static void visit_rows(struct process *process, enum entry_kind kind, int64_t epoch,
                       rise_visitor *visit, void *context) {
    struct entry_reader rows =
        entries_open(&process->entries, (struct entry_key){kind, METRIC_ID_HEAP, epoch}, epoch);
    while (entries_next(&rows))
        for (size_t i = 0; i < rows.count; i++)
            visit(context, process->first_site + rows.items[i].site, rows.items[i].amount);
    entries_close(&rows);
}

struct high_moment {
    uint32_t site;
    struct amount high;
    rise_visitor *visit;
    void *context;
};

static void keep_highest(void *context, uint32_t site, struct amount rise) {
    struct high_moment *moment = context;
    if (site == moment->site && rise.value > moment->high.value)
        moment->high = rise;
}

static void take_away_others(void *context, uint32_t site, struct amount died) {
    struct high_moment *moment = context;
    if (site != moment->site)
        moment->visit(moment->context, site, amount_minus((struct amount){0}, died));
}

void peaks_visit_rise(const struct peaks *peaks, size_t index, int64_t epoch, rise_visitor *visit,
                      void *context) {
    struct process *process = peaks->selection->profile->processes.items[index];
    struct moment moment =
        peaks->moments[index] ? peaks->moments[index][epoch] : (struct moment){.kind = MOMENT_PEAK};
    if (moment.kind == MOMENT_PEAK || moment.kind == MOMENT_END)
        visit_rows(process, moment.kind == MOMENT_PEAK ? ENTRY_RISE : ENTRY_CHANGE, epoch, visit,
                   context);
    if (moment.kind != MOMENT_HIGH)
        return;
    struct high_moment high = {process->first_site + moment.site, {0}, visit, context};
    visit_rows(process, ENTRY_HIGH, epoch, keep_highest, &high);
    visit_rows(process, ENTRY_RISE, epoch, keep_highest, &high);
    visit_rows(process, ENTRY_CHANGE, epoch, keep_highest, &high);
    visit(context, high.site, high.high);
    visit_rows(process, ENTRY_LIFETIME, epoch, take_away_others, &high);
}

size_t peaks_tick(const struct selection *selection, struct range range) {
    struct peaks peaks;
    peaks_find(&peaks, selection);
    size_t tick = peaks_highest(&peaks, range);
    peaks_free(&peaks);
    return tick;
}
