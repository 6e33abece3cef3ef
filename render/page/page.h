/* The HTML report: one file that needs nothing else. templates/types.js describes its data. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/leaks/suppressions.h"
#include "render/source.h"

#include <stdio.h>

#define PAGE_USUAL_BYTES INT64_C(5000000)

struct page_options {
    const char *tab; /* to open on, by its name in lower case; NULL lets the page choose */
    bool inverted;
    int64_t most_bytes;
    enum source_policy source_policy;
    const struct suppressions *suppressions; /* the user's, or NULL */
    struct analysis *baseline;               /* or NULL */
};

/* The page opens on the analysis's selection. Fails only if it cannot be made small enough. */
MUST_CHECK bool page_write(struct analysis *analysis, const struct page_options *options, FILE *out,
                           struct error *err);
