/* The HTML report: one file that needs nothing else. templates/types.js describes its data. */
#pragma once

#include "render/page/options.h"

#include <stdio.h>

/* The page opens on the analysis's selection. Fails only if it cannot be made small enough. */
MUST_CHECK bool page_write(struct analysis *analysis, const struct page_options *options, FILE *out,
                           struct error *err);
