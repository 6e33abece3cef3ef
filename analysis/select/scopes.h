/* What the store knows about the peaks of threads and labels, for sets of a process's sites. */
#pragma once

#include "model/profile.h"
#include "model/scope.h"

#define NO_PART UINT32_MAX

/* A part is some of a process's sites. If they all lie in one scope, that scope's peak is both a
 * moment at which their sum is known, and a limit to it. */
struct part_peak {
    struct scope scope;
    bool is_known;
    int64_t epoch, bytes; /* of the scope's peak, and what the part held then */
    int64_t scope_bytes;
};

/* Fills in each part's figures from its scope, which no two may share. `part_by_site` has the
 * process's numbering, and NO_PART for a site that is in none. */
void scopes_read_peaks(const struct profile *profile, const struct process *process,
                       const uint32_t *part_by_site, struct part_peak *parts, size_t count);

/* For the single part 0: the peak of the smallest scope that holds all of it, if any does. */
struct part_peak scopes_enclosing_peak(const struct profile *profile, const struct process *process,
                                       const uint32_t *part_by_site);

/* `site` has the process's numbering. */
typedef void scope_visitor(void *context, struct scope scope, int64_t epoch, uint32_t site,
                           struct amount held);

/* Tells what each site held at the peak of each of its scopes. */
void scopes_visit_peaks(const struct profile *profile, const struct process *process,
                        scope_visitor *visit, void *context);
