/* Which sites a report covers. */
#pragma once

#include "model/profile.h"

/* Within one list, any entry may match; across the lists, all must. */
struct filter_options {
    text_array processes, threads, allocators, labels;
    text_array focus, ignore;
};

struct filter {
    bool *processes, *sites;     /* by id; NULL lets all through */
    const char *unmatched_focus; /* the first of the options' patterns that no frame matches */
};

/* Fails on a process, thread or label that the profile does not have, and names those it has.
 * `by_path` says whether the report is of reference paths, or of code. */
MUST_CHECK bool filter_build(struct filter *filter, const struct profile *profile,
                             const struct filter_options *options, bool by_path, struct error *err);
void filter_free(struct filter *filter);

static inline bool filter_has_site(const struct filter *filter, size_t site) {
    return !filter->sites || filter->sites[site];
}

static inline bool filter_has_process(const struct filter *filter, size_t process) {
    return !filter->processes || filter->processes[process];
}
