/* Writes the store's plain tables. */
#pragma once

#include "aggregate/store/store.h"
#include "reader/capture.h"

/* Frames, stacks, threads, labels, contexts, sites and metrics. */
void rows_write_capture(struct sql *sql, const struct capture *capture);

void rows_write_epochs(struct sql *sql, const epoch_array *epochs);
