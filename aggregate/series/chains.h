/* Which of a profile's captures are heap dumps, which of those are of one process, and their order.
 */
#pragma once

#include "aggregate/series/chain.h"

/* Every dump is in one chain, which may have no other. */
MUST_CHECK chain_array chains_find(const struct profile *profile);
void chains_free(chain_array *chains);

/* The metric that says what a dump has in use; NULL if the process is no dump. */
const struct metric *chains_in_use(const struct profile *profile, const struct process *process);

/* The process's totals of a metric, by its own sites. */
MUST_CHECK struct amount *chains_totals(const struct process *process, const struct metric *metric);
