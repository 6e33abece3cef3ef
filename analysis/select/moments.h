/* How high some of a process's sites were in each epoch, for any number of such parts at once.
 *
 * A store tells what sites held at each snapshot, at each epoch's peak, when one of them was at its
 * high, and at the peak of a scope. The highest of those moments is exact for one site, for a whole
 * scope, and for memory that lasts until a snapshot. Other sites that rise and fall together
 * between two snapshots can have been higher, and the bound says by how much at most. */
#pragma once

#include "analysis/select/scopes.h"

/* The moment at which a part was highest in one epoch. */
struct moment {
    enum { MOMENT_PEAK, MOMENT_START, MOMENT_END, MOMENT_HIGH, MOMENT_SCOPE } kind;
    uint32_t site; /* of a MOMENT_HIGH, by the process's numbering */
    int64_t bytes, bound_bytes;
};

struct moment_scan {
    const struct process *process;
    const uint32_t *part_by_site; /* by the process's numbering; NO_PART if it is in none */
    const struct part_peak *parts;
    size_t part_count;
    bool every_epoch; /* also visit part 0 in the epochs in which it has no entry */
    /* `after` holds from the end of the epoch until the part's next visit. */
    void (*visit)(void *context, uint32_t part, int64_t epoch, struct moment highest,
                  struct moment after);
    void *context;
};

/* Reads the process's entries once, and visits in the order of the epochs. */
void moments_scan(const struct moment_scan *request);
