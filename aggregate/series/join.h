/* Makes one run of a chain of dumps, with an epoch for each. */
#pragma once

#include "aggregate/ingest.h"
#include "aggregate/series/chain.h"

/* The store is temporary, and must be closed even if this fails. */
MUST_CHECK bool join_chain(const struct profile *profile, const struct chain *chain,
                           const struct ingest_options *options, struct store *store,
                           struct error *err);
