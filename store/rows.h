/* Writes the tables of a packed store, but for its entries (packer.h). Frames, labels and contexts
 * are the same in a plain store. An item's id is its position. */
#pragma once

#include "model/catalog.h"
#include "model/entries.h"
#include "model/site.h"
#include "store/store.h"

/* The first `count` of the catalog's. */
void rows_write_frames(struct sql *sql, const struct catalog *catalog, size_t count);
void rows_write_labels(struct sql *sql, const struct names *names, const struct label *labels,
                       size_t count);
void rows_write_contexts(struct sql *sql, const struct context *contexts, size_t count);

void rows_write_stacks(struct sql *sql, const stack_table *stacks);

/* Each item begins as a struct site does. */
void rows_write_sites(struct sql *sql, const void *sites, size_t count, size_t item_size);

void rows_write_thread(struct store *store, uint32_t id, uint64_t thread_id, const char *name);
void rows_write_metric(struct store *store, int64_t id, const char *name, const char *unit,
                       enum timeline_kind timeline);
void rows_write_epochs(struct sql *sql, const epoch_array *epochs);
void rows_write_sizes(struct sql *sql, const size_array *sizes);
