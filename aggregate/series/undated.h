/* Chains of dumps that do not say when they were taken. Their files' names and times must. */
#pragma once

#include "aggregate/series/chain.h"

/* Adds a chain for each process that wrote some of them. `dumps` is reordered. */
void undated_link(const struct process **dumps, size_t count, chain_array *chains);
