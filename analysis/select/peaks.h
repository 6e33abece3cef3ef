/* When a selection is at its peak, and how high it is then.
 *
 * Some of a process's sites have a peak of their own, which need not be at the process's.
 * It is the highest of the moments that the store tells of: see moments.h. */
#pragma once

#include "analysis/select/moments.h"
#include "analysis/select/selection.h"

struct peaks {
    const struct selection *selection; /* borrowed */
    int64_t *bytes, *bound_bytes;      /* by tick; for several processes, sums */
    struct moment **moments;           /* by process and epoch; NULL if all its sites are chosen */
    struct scope *scopes;              /* by process: that of its MOMENT_SCOPE */
};

/* Whether the filter leaves out some of the sites of a chosen process. */
bool peaks_are_own(const struct selection *selection);

/* Covers the whole run, whatever the selection's metric and range. */
void peaks_find(struct peaks *peaks, const struct selection *selection);
void peaks_free(struct peaks *peaks);

/* The earliest tick of the range in which the selection is highest. */
size_t peaks_highest(const struct peaks *peaks, struct range range);

typedef void rise_visitor(void *context, uint32_t site, struct amount rise);

/* Tells how a process's sites changed from the start of the epoch to its highest moment. A site
 * has the profile's numbering, and may come more than once. */
void peaks_visit_rise(const struct peaks *peaks, size_t index, int64_t epoch, rise_visitor *visit,
                      void *context);

/* The tick of the selection's peak within a range. */
size_t peaks_tick(const struct selection *selection, struct range range);
