#include "analysis/select/moments.h"

/* The kinds of entry that are read epoch by epoch. */
static const enum entry_kind scanned_kinds[] = {ENTRY_RISE, ENTRY_CHANGE, ENTRY_LIFETIME,
                                                ENTRY_HIGH};

/* All but `held` and `most` count from the start of the epoch being read. */
struct site_state {
    int64_t held, most; /* at the start of that epoch; at any time before it */
    int64_t change, died, high;
    bool is_touched;
};

struct part_state {
    int64_t held, sum_of_most;
    int64_t sums[ENTRY_KINDS], sum_of_highs; /* in the epoch being read */
    struct moment best;
    bool is_touched;
};

struct scan {
    const struct moment_scan *request;
    struct site_state *sites;
    struct part_state *parts, all;
    id_array touched_sites, touched_parts;
    struct entry_reader rows[ENTRY_KINDS];
    bool has_row[ENTRY_KINDS];
    int64_t slack_bytes; /* negative if the store has no highs */
};

static ALWAYS_INLINE struct part_state *touch_part(struct scan *scan, uint32_t part) {
    if (!scan->parts[part].is_touched)
        array_push(&scan->touched_parts, part);
    scan->parts[part].is_touched = true;
    return &scan->parts[part];
}

static void note_entry(struct scan *scan, enum entry_kind kind, const struct entry *entry) {
    scan->all.sums[kind] += entry->amount.value;
    uint32_t part = scan->request->part_by_site[entry->site];
    if (part == NO_PART)
        return;
    touch_part(scan, part)->sums[kind] += entry->amount.value;
    struct site_state *site = &scan->sites[entry->site];
    if (!site->is_touched)
        array_push(&scan->touched_sites, entry->site);
    site->is_touched = true;
    if (kind == ENTRY_LIFETIME)
        site->died += entry->amount.value;
    else
        site->high = MAX(site->high, entry->amount.value);
    if (kind == ENTRY_CHANGE)
        site->change += entry->amount.value;
}

static void read_epoch(struct scan *scan, enum entry_kind kind, int64_t epoch) {
    struct entry_reader *rows = &scan->rows[kind];
    for (; scan->has_row[kind] && rows->epoch <= epoch; scan->has_row[kind] = entries_next(rows))
        for (size_t i = 0; i < rows->count; i++)
            note_entry(scan, kind, &rows->items[i]);
}

static void consider(struct moment *best, struct moment moment) {
    /* Of equal highs the first site's wins, in whatever order a store gives an epoch's entries. */
    bool is_tie =
        moment.bytes == best->bytes && best->kind == MOMENT_HIGH && moment.kind == MOMENT_HIGH;
    if (moment.bytes > best->bytes || (is_tie && moment.site < best->site))
        *best = moment;
}

static void consider_whole_part(struct part_state *part) {
    part->best = (struct moment){MOMENT_PEAK, .bytes = part->held + part->sums[ENTRY_RISE]};
    consider(&part->best, (struct moment){MOMENT_START, .bytes = part->held});
    consider(&part->best,
             (struct moment){MOMENT_END, .bytes = part->held + part->sums[ENTRY_CHANGE]});
}

static void consider_site(struct scan *scan, uint32_t id) {
    struct site_state *site = &scan->sites[id];
    struct part_state *part = &scan->parts[scan->request->part_by_site[id]];
    /* Beside a site's high, only the blocks that outlast the epoch were certainly there. */
    int64_t lasting = part->held - (part->sums[ENTRY_LIFETIME] - site->died);
    consider(&part->best, (struct moment){MOMENT_HIGH, id, .bytes = lasting + site->high});
    part->sum_of_highs += site->high;
    int64_t most = MAX(site->most, site->held + site->high);
    part->sum_of_most += most - site->most;
    *site = (struct site_state){.held = site->held + site->change, .most = most};
}

/* Lowers a bound by the sites' highs, which come to `sum_of_highs`, and by the scope's peak. */
static int64_t tighten(const struct scan *scan, uint32_t part, int64_t bound,
                       int64_t sum_of_highs) {
    const struct part_peak *scope = &scan->request->parts[part];
    if (scan->slack_bytes >= 0)
        bound = MIN(bound, MIN(sum_of_highs + scan->slack_bytes, scan->parts[part].sum_of_most));
    return scope->is_known ? MIN(bound, scope->scope_bytes) : bound;
}

static void close_part(struct scan *scan, uint32_t id, int64_t epoch) {
    const struct moment_scan *request = scan->request;
    struct part_state *part = &scan->parts[id];
    if (request->parts[id].is_known && request->parts[id].epoch == epoch)
        consider(&part->best, (struct moment){MOMENT_SCOPE, .bytes = request->parts[id].bytes});
    int64_t others_lasting = (scan->all.held - scan->all.sums[ENTRY_LIFETIME]) -
                             (part->held - part->sums[ENTRY_LIFETIME]);
    int64_t bound =
        tighten(scan, id, request->process->epochs.items[epoch].peak_bytes - others_lasting,
                part->held + part->sum_of_highs);
    part->best.bound_bytes = MAX(bound, part->best.bytes);

    struct moment after = {MOMENT_START, .bytes = part->held + part->sums[ENTRY_CHANGE]};
    bound = tighten(scan, id, request->process->peak_bytes, after.bytes);
    after.bound_bytes = MAX(bound, after.bytes);
    request->visit(request->context, id, epoch, part->best, after);
    *part = (struct part_state){.held = after.bytes, .sum_of_most = part->sum_of_most};
}

static void scan_epoch(struct scan *scan, int64_t epoch) {
    if (scan->request->every_epoch)
        touch_part(scan, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(scanned_kinds); i++)
        read_epoch(scan, scanned_kinds[i], epoch);
    for (size_t i = 0; i < scan->touched_parts.count; i++)
        consider_whole_part(&scan->parts[scan->touched_parts.items[i]]);
    for (size_t i = 0; i < scan->touched_sites.count; i++)
        consider_site(scan, scan->touched_sites.items[i]);
    for (size_t i = 0; i < scan->touched_parts.count; i++)
        close_part(scan, scan->touched_parts.items[i], epoch);
    scan->touched_sites.count = scan->touched_parts.count = 0;
    scan->all = (struct part_state){.held = scan->all.held + scan->all.sums[ENTRY_CHANGE]};
}

void moments_scan(const struct moment_scan *request) {
    const struct process *process = request->process;
    struct scan scan = {.request = request,
                        .sites = memory_new(struct site_state, process->site_count),
                        .parts = memory_new(struct part_state, request->part_count),
                        .slack_bytes = facts_int(process->facts, FACT_HIGH_SLACK_BYTES)};
    int64_t epochs = (int64_t)process->epochs.count;
    for (size_t i = 0; i < G_N_ELEMENTS(scanned_kinds); i++) {
        enum entry_kind kind = scanned_kinds[i];
        scan.rows[kind] = entries_open(&process->entries,
                                       (struct entry_key){kind, METRIC_ID_HEAP, 0}, epochs - 1);
        scan.has_row[kind] = entries_next(&scan.rows[kind]);
    }
    for (int64_t epoch = 0; epoch < epochs; epoch++)
        scan_epoch(&scan, epoch);
    for (size_t i = 0; i < G_N_ELEMENTS(scanned_kinds); i++)
        entries_close(&scan.rows[scanned_kinds[i]]);
    array_free(&scan.touched_sites);
    array_free(&scan.touched_parts);
    g_free(scan.sites);
    g_free(scan.parts);
}
