#include "aggregate/pass/site_totals.h"

#include "store/store.h"

void site_totals_init(struct site_totals *totals, bool first_peak_wins) {
    *totals = (struct site_totals){
        .margin = first_peak_wins, .next_peak = first_peak_wins, .peaks = 1, .run_peaks = 1};
}

void site_totals_free(struct site_totals *totals) {
    array_free(&totals->by_site);
    array_free(&totals->rare);
    array_free(&totals->touched);
}

void site_totals_add_sites(struct site_totals *totals, size_t site_count) {
    array_resize(&totals->by_site, site_count);
    array_resize(&totals->rare, site_count);
}

static struct amount at_epoch_peak(const struct site_totals *totals,
                                   const struct site_total *held) {
    return held->peak_seen == totals->peaks ? held->at_peak : held->live;
}

static void write_highs(struct site_totals *totals, struct packer *packer, int64_t epoch) {
    packer_begin(packer, (struct entry_key){ENTRY_HIGH, METRIC_ID_HEAP, epoch});
    int64_t unwritten = 0;
    for (size_t i = 0; i < totals->touched.count; i++) {
        struct entry began = totals->touched.items[i];
        const struct site_total *held = &totals->by_site.items[began.site];
        struct rare_site_total *rare = &totals->rare.items[began.site];
        int64_t at_ends = MAX(began.amount.value, held->live.value);
        int64_t excess = held->high - MAX(at_ends, at_epoch_peak(totals, held).value);
        struct amount high = {held->high, rare->high_blocks};
        if (excess >= LEDGER_NOTABLE_HIGH_BYTES || (excess > 0 && high.value > rare->most))
            packer_add(packer, (struct entry){began.site, 0, amount_minus(high, began.amount)});
        else
            unwritten += excess;
        rare->most = MAX(rare->most, high.value);
    }
    totals->unwritten_highs = MAX(totals->unwritten_highs, unwritten);
}

void site_totals_close_epoch(struct site_totals *totals, struct packer *packer, int64_t epoch) {
    bool holds_run_peak = site_totals_epoch_has_run_peak(totals);
    totals->run_peak_epoch = holds_run_peak ? epoch : totals->run_peak_epoch;
    totals->run_peaks += holds_run_peak;
    totals->run_peak = MAX(totals->run_peak, site_totals_epoch_peak(totals));

    write_highs(totals, packer, epoch);
    packer_begin(packer, (struct entry_key){ENTRY_RISE, METRIC_ID_HEAP, epoch});
    for (size_t i = 0; i < totals->touched.count; i++) {
        struct entry *entry = &totals->touched.items[i];
        struct site_total *held = &totals->by_site.items[entry->site];
        struct amount began = entry->amount, at_peak = at_epoch_peak(totals, held);
        struct rare_site_total *rare = &totals->rare.items[entry->site];
        if (rare->run_peak_seen != totals->run_peaks) {
            rare->at_run_peak = holds_run_peak ? at_peak : began;
            rare->run_peak_seen = totals->run_peaks;
        }
        packer_add(packer, (struct entry){entry->site, 0, amount_minus(at_peak, began)});
        entry->amount = amount_minus(held->live, began);
    }
    packer_begin(packer, (struct entry_key){ENTRY_CHANGE, METRIC_ID_HEAP, epoch});
    for (size_t i = 0; i < totals->touched.count; i++)
        packer_add(packer, totals->touched.items[i]);

    totals->touched.count = 0;
    totals->peaks_before_epoch = totals->peaks++;
    totals->next_peak = totals->total + totals->margin;
}

static struct amount total_of(const struct site_totals *totals, uint32_t site, int metric) {
    const struct site_total *held = &totals->by_site.items[site];
    const struct rare_site_total *rare = &totals->rare.items[site];
    if (metric == METRIC_ID_ALLOCATED)
        return held->allocated;
    if (metric == METRIC_ID_TEMPORARY)
        return rare->temporary;
    bool changed_since_peak = rare->run_peak_seen == totals->run_peaks;
    return metric == METRIC_ID_PEAK && changed_since_peak ? rare->at_run_peak : held->live;
}

struct amount *site_totals_at_peak_so_far(const struct site_totals *totals) {
    struct amount *amounts = memory_new(struct amount, totals->by_site.count);
    bool is_recent = site_totals_epoch_has_run_peak(totals);
    for (uint32_t site = 0; site < totals->by_site.count; site++)
        amounts[site] = is_recent ? at_epoch_peak(totals, &totals->by_site.items[site])
                                  : total_of(totals, site, METRIC_ID_PEAK);
    for (size_t i = 0; !is_recent && i < totals->touched.count; i++) {
        struct entry began = totals->touched.items[i];
        if (totals->rare.items[began.site].run_peak_seen != totals->run_peaks)
            amounts[began.site] = began.amount;
    }
    return amounts;
}

void site_totals_write_totals(const struct site_totals *totals, struct packer *packer,
                              bool with_temporary) {
    for (int metric = METRIC_ID_PEAK; metric < METRIC_ID_TEMPORARY + with_temporary; metric++) {
        packer_begin(packer, (struct entry_key){ENTRY_TOTAL, metric, NO_EPOCH});
        for (uint32_t site = 0; site < totals->by_site.count; site++)
            packer_add(packer, (struct entry){site, 0, total_of(totals, site, metric)});
    }
}
