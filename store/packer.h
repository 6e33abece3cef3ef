/* Writes packed rows. Packing and inserting them costs as much as working them out does, so
 * that happens on a thread of its own: until packer_flush(), the connection needs its lock. */
#pragma once

#include "base/relay.h"
#include "store/packed.h"

enum { ROW_BATCHES = 4, ROW_BATCH_ENTRIES = 16384 };

struct batch_row {
    struct entry_key key;
    size_t start, end; /* of its entries */
};

struct row_batch {
    ARRAY(struct batch_row) rows;
    size_t count;
    struct entry entries[ROW_BATCH_ENTRIES];
};

struct packer {
    struct entry_key key;
    struct row_batch *batch; /* being filled */
    struct row_batch *ring;
    struct relay relay;
    pthread_t thread;
    struct stmt insert;
};

/* The packer must not be moved. */
void packer_open(struct packer *packer, struct sql *sql);

/* Entries added from now on go under `key`. */
void packer_begin(struct packer *packer, struct entry_key key);

void packer_send(struct packer *packer);

/* An entry of zero is left out. */
static inline void packer_add(struct packer *packer, struct entry entry) {
    struct row_batch *batch = packer->batch;
    batch->entries[batch->count] = entry;
    batch->count += !amount_is_zero(entry.amount);
    if (batch->count == ROW_BATCH_ENTRIES)
        packer_send(packer);
}

/* Waits until everything has been written, so that queries see it. */
void packer_flush(struct packer *packer);

/* Does not flush. */
void packer_close(struct packer *packer);
