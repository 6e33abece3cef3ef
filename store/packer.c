#include "store/packer.h"

#include "base/parallel.h"

static void *write_batches(void *data) {
    struct packer *packer = data;
    for (size_t slot; relay_receive(&packer->relay, &slot);) {
        struct row_batch *batch = &packer->ring[slot];
        /* A report reads one kind at a time, so rows of a kind should share the file's pages. */
        for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++) {
            for (size_t i = 0; i < batch->rows.count; i++) {
                struct batch_row row = batch->rows.items[i];
                for (size_t at = row.start; row.key.kind == kind && at < row.end;
                     at += PACKED_ROW_ENTRIES)
                    packed_insert(&packer->insert, row.key, batch->entries + at,
                                  MIN(row.end - at, PACKED_ROW_ENTRIES));
            }
        }
        batch->rows.count = batch->count = 0;
    }
    return NULL;
}

void packer_open(struct packer *packer, struct sql *sql) {
    *packer = (struct packer){.ring = memory_new(struct row_batch, ROW_BATCHES),
                              .insert = packed_prepare_insert(sql)};
    packer->batch = packer->ring;
    relay_init(&packer->relay, ROW_BATCHES, 1);
    packer->thread = parallel_start(write_batches, packer);
}

void packer_begin(struct packer *packer, struct entry_key key) {
    struct row_batch *batch = packer->batch;
    size_t start = batch->rows.count ? array_last(&batch->rows).end : 0;
    if (batch->count > start)
        array_push(&batch->rows, (struct batch_row){packer->key, start, batch->count});
    packer->key = key;
}

void packer_send(struct packer *packer) {
    packer_begin(packer, packer->key);
    packer->batch = &packer->ring[relay_send(&packer->relay)];
}

void packer_flush(struct packer *packer) {
    packer_send(packer);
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
