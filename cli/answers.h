/* What `ingest` and `sql` write into a plain store: the run, and the answers that its views show.
 */
#pragma once

#include "aggregate/cache.h"
#include "analysis/analysis.h"

/* The analysis must have nothing selected. */
MUST_CHECK bool answers_fill(struct analysis *analysis, struct store *store, struct error *err);
