/* Joins the epochs that were written under a shorter stride (clock.h) into the final ones. */
#pragma once

#include "aggregate/pass/clock.h"
#include "store/packer.h"

struct thinning {
    const struct clock *clock;
    struct sql *sql;
    struct packer *packer;
    size_t site_count;
    const id_array *timed_metrics; /* store ids of the sampled metrics that have changes */
    int64_t peak_margin;           /* as in the sites' totals */
};

/* Rewrites the packed rows from before the stride last grew, and writes the `epoch` table. */
void thinning_finish(const struct thinning *thinning);
