#include "store/packer.h"

#include "base/parallel.h"

static void *write_parcels(void *data) {
    struct packer *packer = data;
    for (size_t slot; relay_receive(&packer->relay, &slot);) {
        struct parcel *parcel = &packer->ring[slot];
        /* A report reads one kind at a time, so rows of a kind should share the file's pages. */
        for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++) {
            for (size_t i = 0; i < parcel->rows.count; i++) {
                struct parcel_row row = parcel->rows.items[i];
                for (size_t at = row.start; row.key.kind == kind && at < row.end;
                     at += PACKED_ROW_ENTRIES)
                    packed_insert(&packer->insert, row.key, parcel->entries + at,
                                  MIN(row.end - at, PACKED_ROW_ENTRIES));
            }
        }
        parcel->rows.count = parcel->count = 0;
    }
    return NULL;
}

void packer_open(struct packer *packer, struct sql *sql) {
    *packer = (struct packer){.ring = memory_new(struct parcel, PARCELS),
                              .insert = packed_prepare_insert(sql)};
    packer->parcel = packer->ring;
    relay_init(&packer->relay, PARCELS, 1);
    packer->thread = parallel_start(write_parcels, packer);
}

void packer_begin(struct packer *packer, struct entry_key key) {
    struct parcel *parcel = packer->parcel;
    size_t start = parcel->rows.count ? array_last(&parcel->rows).end : 0;
    if (parcel->count > start)
        array_push(&parcel->rows, (struct parcel_row){packer->key, start, parcel->count});
    packer->key = key;
}

void packer_send(struct packer *packer) {
    packer_begin(packer, packer->key);
    packer->parcel = &packer->ring[relay_send(&packer->relay)];
}

void packer_flush(struct packer *packer) {
    packer_send(packer);
    relay_drain(&packer->relay);
}

void packer_close(struct packer *packer) {
    relay_finish(&packer->relay);
    pthread_join(packer->thread, NULL);
    stmt_finish(&packer->insert);
    for (size_t i = 0; i < PARCELS; i++)
        array_free(&packer->ring[i].rows);
    g_free(packer->ring);
    relay_free(&packer->relay);
}
