/* What a selection gives each site. Every report starts from that, which is why they all agree. */
#pragma once

#include "analysis/select/selection.h"

/* An amount for each of the profile's sites. A store that fails gives zeros from there on, which
 * profile_check() reports. */
MUST_CHECK struct amount *selection_amounts(const struct selection *selection);

/* For a sampled metric with a timeline: its amount in each tick, by its rule. */
MUST_CHECK int64_t *selection_by_tick(const struct profile *profile, const struct metric *metric);

struct peaks;

/* Adds what each site of a process held, chosen or not, at the highest moment of a tick. */
void amounts_add_peak(const struct peaks *peaks, size_t index, size_t tick, struct amount *amounts);

struct amount amounts_sum(const struct amount *amounts, size_t count);

/* By how much the selection's true peak may be above the one that reports give. */
int64_t selection_peak_uncertainty(const struct selection *selection);

/* Each process's own totals of a metric by site, with no range or filter; zeros if it has none. */
MUST_CHECK struct amount *amounts_of_run(const struct profile *profile, const char *name);
