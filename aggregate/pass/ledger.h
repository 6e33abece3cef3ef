/* What each site holds: now, at the open epoch's peak, and at the run's peak.
 *
 * A new peak only moves a counter on. A site notices at its next change, and keeps what it held
 * until then as its share of that peak; so peaks need no second pass and no copying. */
#pragma once

#include "store/packer.h"

/* A high that is less than this above what the epoch's other rows tell is written only if it is the
 * site's greatest so far. Otherwise every busy site would have one in every epoch. */
enum { LEDGER_NOTABLE_HIGH_BYTES = 16 << 10 };

struct account { /* one cache line */
    struct amount live, at_peak, allocated;
    uint64_t peak_seen; /* `at_peak` is its share of this peak; of any later one, `live` is */
    int64_t high;       /* the most that it held in the last epoch that touched it */
};

struct rare_account {
    struct amount at_run_peak, temporary;
    int64_t high_blocks;
    int64_t most;           /* the greatest high before the open epoch */
    uint64_t run_peak_seen; /* as `peak_seen`, for the run's peak, which moves between epochs */
};

struct ledger {
    ARRAY(struct account) accounts;
    ARRAY(struct rare_account) rare;
    ARRAY(struct entry) touched; /* sites that changed in this epoch, as they began it */
    int64_t total, run_peak;
    int64_t unwritten_highs; /* the most that they came to in an epoch */
    int64_t next_peak;       /* the least total that would be the open epoch's new peak */
    int64_t margin;          /* by which a total must exceed the peak to replace it: 0 or 1 */
    uint64_t peaks, peaks_before_epoch, run_peaks;
};

void ledger_init(struct ledger *ledger, bool first_peak_wins);
void ledger_free(struct ledger *ledger);
void ledger_add_sites(struct ledger *ledger, size_t site_count);

static ALWAYS_INLINE struct account *ledger_post(struct ledger *ledger, uint32_t site,
                                                 struct amount change) {
    struct account *account = &ledger->accounts.items[site];
    if (account->peak_seen != ledger->peaks) {
        if (G_UNLIKELY(account->peak_seen <= ledger->peaks_before_epoch)) {
            array_push(&ledger->touched, (struct entry){.site = site, .amount = account->live});
            account->high = account->live.value;
        }
        account->at_peak = account->live;
        account->peak_seen = ledger->peaks;
    }
    amount_add(&account->live, change);
    ledger->total += change.value;
    if (G_UNLIKELY(ledger->total >= ledger->next_peak)) {
        ledger->peaks++;
        ledger->next_peak = ledger->total + ledger->margin;
    }
    return account;
}

/* Posts an allocation. */
static ALWAYS_INLINE struct account *ledger_add(struct ledger *ledger, uint32_t site,
                                                struct amount block) {
    struct account *account = ledger_post(ledger, site, block);
    if (account->live.value > account->high) {
        account->high = account->live.value;
        ledger->rare.items[site].high_blocks = account->live.count;
    }
    return account;
}

/* Whether a block that is freed at once would show: in the epoch's peak, or in its site's high. */
static ALWAYS_INLINE bool ledger_would_notice(const struct ledger *ledger, uint32_t site,
                                              int64_t size) {
    const struct account *account = &ledger->accounts.items[site];
    return ledger->total + size >= ledger->next_peak || size >= LEDGER_NOTABLE_HIGH_BYTES ||
           account->live.value + size > account->high;
}

/* The most by which the sites together can have been above their written highs. */
static inline int64_t ledger_high_slack(const struct ledger *ledger) {
    return ledger->unwritten_highs + LEDGER_NOTABLE_HIGH_BYTES;
}

static inline int64_t ledger_epoch_peak(const struct ledger *ledger) {
    return ledger->next_peak - ledger->margin;
}

/* Writes the epoch's changes, rises and highs, and begins the next. */
void ledger_close_epoch(struct ledger *ledger, struct packer *packer, int64_t epoch);

/* Writes the four heap metrics. The last epoch must be closed. */
void ledger_write_totals(const struct ledger *ledger, struct packer *packer);
