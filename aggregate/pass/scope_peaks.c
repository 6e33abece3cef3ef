#include "aggregate/pass/scope_peaks.h"

void scope_numbering_describe(struct scope_numbering *numbering, const struct capture *capture,
                              id_array *list) {
    list->count = 0;
    if (!capture->traces_heap && numbering->sites == 0)
        return;
    for (; numbering->sites < capture->sites.count; numbering->sites++) {
        struct scope scopes[SCOPE_MOST_LEVELS];
        uint32_t context = capture->sites.items[numbering->sites].context;
        size_t count = scope_list(&capture->contexts.items[context], capture->labels.items, scopes);
        array_push(list, (uint32_t)count);
        for (size_t level = 0; level < count; level++) {
            uint32_t id = table_intern(&numbering->scopes, &scopes[level]);
            array_push(list, id);
        }
    }
}

/* So far the first scope has been the whole process, and has had the process's peak. */
static void activate(struct scope_peaks *peaks, const struct site_totals *totals,
                     const struct clock *clock) {
    bool is_recent = site_totals_epoch_has_run_peak(totals);
    struct scope_total first = {.held = totals->total,
                                .most = MAX(totals->run_peak, site_totals_epoch_peak(totals)),
                                .peaks = 1,
                                .peak_snapshots =
                                    is_recent ? clock->snapshots : totals->run_peak_epoch};
    array_push(&peaks->scopes, first);
    array_resize(&peaks->in_threads, peaks->site_count);
    g_autofree struct amount *at_peak = site_totals_at_peak_so_far(totals);
    for (size_t site = 0; site < MIN(totals->by_site.count, peaks->site_count); site++)
        peaks->in_threads.items[site] = (struct scope_member){at_peak[site], .peak_seen = 1};
    peaks->is_active = true;
}

static void add_site(struct scope_peaks *peaks, const uint32_t *scopes, size_t count) {
    peaks->levels = MAX(peaks->levels, count);
    for (size_t level = 0; level < count; level++) {
        if (scopes[level] >= peaks->scopes.count)
            array_resize(&peaks->scopes, scopes[level] + 1);
        struct scope_member member = {.scope = scopes[level]};
        if (level + 1 < count)
            member.next = (uint32_t)peaks->in_labels.count + 1 + (level > 0);
        if (level == 0)
            array_push(&peaks->in_threads, member);
        else
            array_push(&peaks->in_labels, member);
    }
}

void scope_peaks_add_sites(struct scope_peaks *peaks, const id_array *list,
                           const struct site_totals *totals, const struct clock *clock) {
    for (size_t at = 0; at < list->count && !peaks->is_given_up; at += 1 + list->items[at]) {
        size_t count = list->items[at];
        if (count == 0) {
            scope_peaks_free(peaks);
            *peaks = (struct scope_peaks){.is_given_up = true};
            return;
        }
        const uint32_t *scopes = &list->items[at + 1];
        if (!peaks->is_active && scopes[count - 1] > 0)
            activate(peaks, totals, clock);
        if (peaks->is_active)
            add_site(peaks, scopes, count);
        peaks->site_count++;
    }
}

/* The sites that held something at a scope's peak, by level and by the epoch of that peak. */
struct peak_row {
    struct entry_key key;
    struct entry entry;
};

static int by_key(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct entry_key *a = left, *b = right;
    return a->epoch != b->epoch ? ORDER(a->epoch, b->epoch) : ORDER(a->metric, b->metric);
}

size_t scope_peaks_write(const struct scope_peaks *peaks, const struct site_totals *totals,
                         const struct clock *clock, struct packer *packer) {
    ARRAY(struct peak_row) rows = {0};
    for (uint32_t site = 0; site < peaks->in_threads.count; site++) {
        const struct scope_member *member = &peaks->in_threads.items[site];
        for (int64_t level = 0; member; level++, member = scope_peaks_next(peaks, member)) {
            const struct scope_total *scope = &peaks->scopes.items[member->scope];
            struct peak_row row = {
                {ENTRY_SCOPE_PEAK, level, clock_number(clock, scope->peak_snapshots)},
                {site, 0,
                 member->peak_seen == scope->peaks ? member->at_peak
                                                   : totals->by_site.items[site].live}};
            if (!amount_is_zero(row.entry.amount))
                array_push(&rows, row);
        }
    }
    array_sort(&rows, by_key, NULL);
    for (size_t i = 0; i < rows.count; i++) {
        if (i == 0 || by_key(&rows.items[i - 1], &rows.items[i], NULL))
            packer_begin(packer, rows.items[i].key);
        packer_add(packer, rows.items[i].entry);
    }
    packer_flush(packer);
    array_free(&rows);
    return peaks->levels;
}

void scope_peaks_free(struct scope_peaks *peaks) {
    array_free(&peaks->scopes);
    array_free(&peaks->in_threads);
    array_free(&peaks->in_labels);
}
