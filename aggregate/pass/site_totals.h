/* What each site holds: now, at the open epoch's peak, and at the run's peak.
 *
 * A new peak only moves a counter on. A site notices at its next change, and keeps what it held
 * until then as its share of that peak; so peaks need no second pass and no copying. */
#pragma once

#include "store/packer.h"

/* A high that is less than this above what the epoch's other rows tell is written only if it is the
 * site's greatest so far. Otherwise every busy site would have one in every epoch. */
enum { LEDGER_NOTABLE_HIGH_BYTES = 16 << 10 };

struct site_total { /* one cache line */
    struct amount live, at_peak, allocated;
    uint64_t peak_seen; /* `at_peak` is its share of this peak; of any later one, `live` is */
    int64_t high;       /* the most that it held in the last epoch that touched it */
};

struct rare_site_total {
    struct amount at_run_peak, temporary;
    int64_t high_blocks;
    int64_t most;           /* the greatest high before the open epoch */
    uint64_t run_peak_seen; /* as `peak_seen`, for the run's peak, which moves between epochs */
};

struct site_totals {
    ARRAY(struct site_total) by_site;
    ARRAY(struct rare_site_total) rare;
    ARRAY(struct entry) touched; /* sites that changed in this epoch, as they began it */
    int64_t total, run_peak, run_peak_epoch;
    int64_t unwritten_highs; /* the most that they came to in an epoch */
    int64_t next_peak;       /* the least total that would be the open epoch's new peak */
    int64_t margin;          /* by which a total must exceed the peak to replace it: 0 or 1 */
    uint64_t peaks, peaks_before_epoch, run_peaks;
};

void site_totals_init(struct site_totals *totals, bool first_peak_wins);
void site_totals_free(struct site_totals *totals);
void site_totals_add_sites(struct site_totals *totals, size_t site_count);

static ALWAYS_INLINE struct site_total *site_totals_change(struct site_totals *totals,
                                                           uint32_t site, struct amount change) {
    struct site_total *held = &totals->by_site.items[site];
    if (held->peak_seen != totals->peaks) {
        if (G_UNLIKELY(held->peak_seen <= totals->peaks_before_epoch)) {
            array_push(&totals->touched, (struct entry){.site = site, .amount = held->live});
            held->high = held->live.value;
        }
        held->at_peak = held->live;
        held->peak_seen = totals->peaks;
    }
    amount_add(&held->live, change);
    totals->total += change.value;
    if (G_UNLIKELY(totals->total >= totals->next_peak)) {
        totals->peaks++;
        totals->next_peak = totals->total + totals->margin;
    }
    return held;
}

/* Posts an allocation. */
static ALWAYS_INLINE struct site_total *site_totals_add(struct site_totals *totals, uint32_t site,
                                                        struct amount block) {
    struct site_total *held = site_totals_change(totals, site, block);
    if (held->live.value > held->high) {
        held->high = held->live.value;
        totals->rare.items[site].high_blocks = held->live.count;
    }
    return held;
}

/* Whether a block that is freed at once would show: in the epoch's peak, or in its site's high. */
static ALWAYS_INLINE bool site_totals_would_notice(const struct site_totals *totals, uint32_t site,
                                                   int64_t size) {
    const struct site_total *held = &totals->by_site.items[site];
    return totals->total + size >= totals->next_peak || size >= LEDGER_NOTABLE_HIGH_BYTES ||
           held->live.value + size > held->high;
}

/* The most by which the sites together can have been above their written highs. */
static inline int64_t site_totals_high_slack(const struct site_totals *totals) {
    return totals->unwritten_highs + LEDGER_NOTABLE_HIGH_BYTES;
}

static inline int64_t site_totals_epoch_peak(const struct site_totals *totals) {
    return totals->next_peak - totals->margin;
}

static inline bool site_totals_epoch_has_run_peak(const struct site_totals *totals) {
    return site_totals_epoch_peak(totals) >= totals->run_peak + totals->margin;
}

/* By site: its share of the highest total so far, counting the open epoch. */
MUST_CHECK struct amount *site_totals_at_peak_so_far(const struct site_totals *totals);

/* Writes the epoch's changes, rises and highs, and begins the next. */
void site_totals_close_epoch(struct site_totals *totals, struct packer *packer, int64_t epoch);

/* Writes the heap's metrics. The last epoch must be closed. */
void site_totals_write_totals(const struct site_totals *totals, struct packer *packer,
                              bool with_temporary);
