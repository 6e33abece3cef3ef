/* Writes packed rows. They are packed at once, and inserted by a thread of its own: until
 * packer_flush(), the connection needs its lock. */
#pragma once

#include "base/relay.h"
#include "store/packed.h"

enum { ROW_BATCHES = 4, ROW_BATCH_BYTES = 256 << 10 };

struct row_batch {
    ARRAY(struct packed_row) rows;
    size_t size;
    uint8_t bytes[ROW_BATCH_BYTES];
};

struct packer {
    struct entry_key key;
    size_t count;
    struct entry entries[PACKED_ROW_ENTRIES]; /* of the next row */
    struct row_batch *batch;                  /* being filled */
    struct row_batch *ring;
    struct relay relay;
    pthread_t thread;
    struct stmt insert;
};

/* The packer must not be moved. */
void packer_open(struct packer *packer, struct sql *sql);

/* Entries added from now on go under `key`. */
void packer_begin(struct packer *packer, struct entry_key key);

/* An entry of zero is left out. */
static inline void packer_add(struct packer *packer, struct entry entry) {
    packer->entries[packer->count] = entry;
    packer->count += (entry.amount.value | entry.amount.count) != 0;
    if (packer->count == PACKED_ROW_ENTRIES)
        packer_begin(packer, packer->key);
}

/* Waits until everything has been written, so that queries see it. */
void packer_flush(struct packer *packer);

/* Does not flush. */
void packer_close(struct packer *packer);
