/* Writes the store's plain tables. */
#pragma once

#include "reader/capture.h"
#include "store/store.h"

/* Frames, stacks, threads, labels, contexts, sites and metrics. */
void rows_write_capture(struct sql *sql, const struct capture *capture);

void rows_write_epochs(struct sql *sql, const epoch_array *epochs);
