/* The peak of each scope, and what its sites held then.
 *
 * The method is that of site_totals.h: a new peak moves the scope's counter on, and a site notices
 * at its next change. None of this runs until there is a second scope. */
#pragma once

#include "aggregate/pass/clock.h"
#include "aggregate/pass/site_totals.h"
#include "model/scope.h"
#include "reader/capture.h"

/* Numbers the scopes of a capture's sites, on the decoder's thread. */
struct scope_numbering {
    TABLE(struct scope) scopes;
    size_t sites; /* that have been described */
};

/* Replaces `list` with, for each new site, the number of its scopes and then their ids. */
void scope_numbering_describe(struct scope_numbering *numbering, const struct capture *capture,
                              id_array *list);

struct scope_total {
    int64_t held, most;
    uint64_t peaks;
    int64_t peak_snapshots; /* how many had been seen at its peak */
};

/* A site in one of its scopes. */
struct scope_member {
    struct amount at_peak;
    uint64_t
        peak_seen; /* `at_peak` is its share of this peak; of any later one, it holds that now */
    uint32_t scope;
    uint32_t next; /* the same site at the next level: a position in `in_labels`, plus 1; or 0 */
};

struct scope_peaks {
    bool is_active, is_given_up;
    size_t site_count, levels;
    ARRAY(struct scope_total) scopes;
    ARRAY(struct scope_member) in_threads, in_labels; /* the first is by site */
};

/* Takes a list from scope_numbering_describe(), before any event of those sites. */
void scope_peaks_add_sites(struct scope_peaks *peaks, const id_array *list,
                           const struct site_totals *totals, const struct clock *clock);

static ALWAYS_INLINE struct scope_member *scope_peaks_next(const struct scope_peaks *peaks,
                                                           const struct scope_member *member) {
    return G_UNLIKELY(member->next) ? &peaks->in_labels.items[member->next - 1] : NULL;
}

/* Must come before the site's own total changes. */
static ALWAYS_INLINE void scope_peaks_change(struct scope_peaks *peaks,
                                             const struct site_totals *totals, uint32_t site,
                                             int64_t bytes, const struct clock *clock) {
    if (!peaks->is_active)
        return;
    struct scope_member *member = &peaks->in_threads.items[site];
    do {
        struct scope_total *scope = &peaks->scopes.items[member->scope];
        if (member->peak_seen != scope->peaks) {
            member->at_peak = totals->by_site.items[site].live;
            member->peak_seen = scope->peaks;
        }
        scope->held += bytes;
        if (bytes > 0 && scope->held > scope->most) {
            scope->most = scope->held;
            scope->peaks++;
            scope->peak_snapshots = clock->snapshots;
        }
    } while ((member = scope_peaks_next(peaks, member)));
}

/* Whether a block that is freed at once would make a peak. */
static ALWAYS_INLINE bool scope_peaks_would_notice(const struct scope_peaks *peaks, uint32_t site,
                                                   int64_t size) {
    if (!peaks->is_active)
        return false;
    const struct scope_member *member = &peaks->in_threads.items[site];
    do {
        const struct scope_total *scope = &peaks->scopes.items[member->scope];
        if (scope->held + size > scope->most)
            return true;
    } while ((member = scope_peaks_next(peaks, member)));
    return false;
}

/* Writes the entries, after thinning, and gives the number of levels that they cover. */
size_t scope_peaks_write(const struct scope_peaks *peaks, const struct site_totals *totals,
                         const struct clock *clock, struct packer *packer);

void scope_peaks_free(struct scope_peaks *peaks);
