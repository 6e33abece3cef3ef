/* What the caller chooses about a page. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/leaks/suppressions.h"
#include "render/source.h"

#define PAGE_USUAL_BYTES INT64_C(5000000)

struct page_options {
    const char *tab; /* to open on, by its name in lower case; NULL lets the page choose */
    bool inverted;
    int64_t most_bytes;
    enum source_policy source_policy;
    const struct suppressions *suppressions; /* the user's, or NULL */
    struct analysis *baseline;               /* or NULL */
};
