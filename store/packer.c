#include "store/packer.h"

#include "base/parallel.h"

enum { MOST_BATCH_ROWS = 512 };

static void *write_batches(void *data) {
    struct packer *packer = data;
    for (size_t slot; relay_receive(&packer->relay, &slot);) {
        struct row_batch *batch = &packer->ring[slot];
        /* A report reads one kind at a time, so rows of a kind should share the file's pages. */
        pthread_mutex_lock(&packer->insert.sql->lock);
        for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++)
            for (size_t i = 0; i < batch->rows.count; i++)
                if (batch->rows.items[i].key.kind == kind)
                    packed_insert(&packer->insert, &batch->rows.items[i], batch->bytes);
        pthread_mutex_unlock(&packer->insert.sql->lock);
        batch->rows.count = batch->size = 0;
    }
    return NULL;
}

void packer_open(struct packer *packer, struct sql *sql) {
    *packer = (struct packer){.ring = g_new(struct row_batch, ROW_BATCHES),
                              .insert = packed_prepare_insert(sql)};
    for (size_t i = 0; i < ROW_BATCHES; i++) /* a small store leaves most of the pages untouched */
        memset(&packer->ring[i], 0, offsetof(struct row_batch, bytes));
    packer->batch = packer->ring;
    relay_init(&packer->relay, ROW_BATCHES, 1);
    packer->thread = parallel_start(write_batches, packer);
}

static void send_batch(struct packer *packer) {
    packer->batch = &packer->ring[relay_send(&packer->relay)];
}

void packer_begin(struct packer *packer, struct entry_key key) {
    struct row_batch *batch = packer->batch;
    if (packer->count) {
        array_push(
            &batch->rows,
            (struct packed_row){.key = packer->key, .count = packer->count, .start = batch->size});
        batch->size = packed_fill(&array_last(&batch->rows), packer->entries, batch->bytes);
    }
    if (batch->size > ROW_BATCH_BYTES - PACKED_ROW_BYTES || batch->rows.count == MOST_BATCH_ROWS)
        send_batch(packer);
    packer->key = key;
    packer->count = 0;
}

void packer_flush(struct packer *packer) {
    packer_begin(packer, packer->key);
    send_batch(packer);
    relay_drain(&packer->relay);
}

void packer_close(struct packer *packer) {
    relay_finish(&packer->relay);
    pthread_join(packer->thread, NULL);
    stmt_finish(&packer->insert);
    for (size_t i = 0; i < ROW_BATCHES; i++)
        array_free(&packer->ring[i].rows);
    g_free(packer->ring);
    relay_free(&packer->relay);
}
