/* Censuses in a store. Both layouts have the same two tables. */
#pragma once

#include "model/census.h"
#include "store/stored.h"

void censuses_write(struct store *store, int64_t id, int64_t process_id,
                    const struct census *census);

/* The row has the store's ids. */
void censuses_write_row(struct store *store, int64_t census_id, const struct census_row *row,
                        const struct names *names);

/* Fills `process->censuses`, once the process has its sites. */
void censuses_load(struct process *process);
