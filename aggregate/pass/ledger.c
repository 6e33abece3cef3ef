#include "aggregate/pass/ledger.h"

#include "store/store.h"

void ledger_init(struct ledger *ledger, bool first_peak_wins) {
    *ledger = (struct ledger){
        .margin = first_peak_wins, .next_peak = first_peak_wins, .peaks = 1, .run_peaks = 1};
}

void ledger_free(struct ledger *ledger) {
    array_free(&ledger->accounts);
    array_free(&ledger->rare);
    array_free(&ledger->touched);
}

void ledger_add_sites(struct ledger *ledger, size_t site_count) {
    array_resize(&ledger->accounts, site_count);
    array_resize(&ledger->rare, site_count);
}

static struct amount at_epoch_peak(const struct ledger *ledger, const struct account *account) {
    return account->peak_seen == ledger->peaks ? account->at_peak : account->live;
}

static void write_highs(struct ledger *ledger, struct packer *packer, int64_t epoch) {
    packer_begin(packer, (struct entry_key){ENTRY_HIGH, METRIC_ID_HEAP, epoch});
    int64_t unwritten = 0;
    for (size_t i = 0; i < ledger->touched.count; i++) {
        struct entry began = ledger->touched.items[i];
        const struct account *account = &ledger->accounts.items[began.site];
        struct rare_account *rare = &ledger->rare.items[began.site];
        int64_t at_ends = MAX(began.amount.value, account->live.value);
        int64_t excess = account->high - MAX(at_ends, at_epoch_peak(ledger, account).value);
        struct amount high = {account->high, rare->high_blocks};
        if (excess >= LEDGER_NOTABLE_HIGH_BYTES || (excess > 0 && high.value > rare->most))
            packer_add(packer, (struct entry){began.site, 0, amount_minus(high, began.amount)});
        else
            unwritten += excess;
        rare->most = MAX(rare->most, high.value);
    }
    ledger->unwritten_highs = MAX(ledger->unwritten_highs, unwritten);
}

void ledger_close_epoch(struct ledger *ledger, struct packer *packer, int64_t epoch) {
    bool holds_run_peak = ledger_epoch_peak(ledger) >= ledger->run_peak + ledger->margin;
    ledger->run_peaks += holds_run_peak;
    ledger->run_peak = MAX(ledger->run_peak, ledger_epoch_peak(ledger));

    write_highs(ledger, packer, epoch);
    packer_begin(packer, (struct entry_key){ENTRY_RISE, METRIC_ID_HEAP, epoch});
    for (size_t i = 0; i < ledger->touched.count; i++) {
        struct entry *entry = &ledger->touched.items[i];
        struct account *account = &ledger->accounts.items[entry->site];
        struct amount began = entry->amount, at_peak = at_epoch_peak(ledger, account);
        struct rare_account *rare = &ledger->rare.items[entry->site];
        if (rare->run_peak_seen != ledger->run_peaks) {
            rare->at_run_peak = holds_run_peak ? at_peak : began;
            rare->run_peak_seen = ledger->run_peaks;
        }
        packer_add(packer, (struct entry){entry->site, 0, amount_minus(at_peak, began)});
        entry->amount = amount_minus(account->live, began);
    }
    packer_begin(packer, (struct entry_key){ENTRY_CHANGE, METRIC_ID_HEAP, epoch});
    for (size_t i = 0; i < ledger->touched.count; i++)
        packer_add(packer, ledger->touched.items[i]);

    ledger->touched.count = 0;
    ledger->peaks_before_epoch = ledger->peaks++;
    ledger->next_peak = ledger->total + ledger->margin;
}

static struct amount total_of(const struct ledger *ledger, uint32_t site, int metric) {
    const struct account *account = &ledger->accounts.items[site];
    const struct rare_account *rare = &ledger->rare.items[site];
    if (metric == METRIC_ID_ALLOCATED)
        return account->allocated;
    if (metric == METRIC_ID_TEMPORARY)
        return rare->temporary;
    bool changed_since_peak = rare->run_peak_seen == ledger->run_peaks;
    return metric == METRIC_ID_PEAK && changed_since_peak ? rare->at_run_peak : account->live;
}

void ledger_write_totals(const struct ledger *ledger, struct packer *packer) {
    for (int metric = METRIC_ID_PEAK; metric <= METRIC_ID_TEMPORARY; metric++) {
        packer_begin(packer, (struct entry_key){ENTRY_TOTAL, metric, NO_EPOCH});
        for (uint32_t site = 0; site < ledger->accounts.count; site++)
            packer_add(packer, (struct entry){site, 0, total_of(ledger, site, metric)});
    }
}
