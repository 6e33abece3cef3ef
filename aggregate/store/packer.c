#include "aggregate/store/packer.h"

#include "base/digits.h"
#include "base/parallel.h"

enum { ENTRY_ROOM = 4 * DIGITS_ROOM };

static ALWAYS_INLINE char *write_field(char *at, char before, int64_t value) {
    *at = before;
    return digits_write(at + 1, value);
}

static void write_row(struct stmt *insert, struct packed_key key, const struct entry *entry,
                      const struct entry *end, char *text) {
    char *at = text;
    for (; entry < end; entry++) {
        *at++ = ',';
        at = write_field(at, '[', entry->site);
        at = write_field(at, ',', entry->amount.value);
        at = write_field(at, ',', entry->amount.count);
        if (key.kind == PACKED_LIFETIME)
            at = write_field(at, ',', entry->born);
        *at++ = ']';
    }
    *text = '[';
    *at++ = ']';
    pthread_mutex_lock(&insert->sql->lock);
    packed_bind_key(insert, key);
    stmt_bind_bytes(insert, text, (size_t)(at - text));
    stmt_next(insert);
    pthread_mutex_unlock(&insert->sql->lock);
}

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) /* a signal came */
        ;
}

static struct parcel *after(const struct packer *packer, const struct parcel *parcel) {
    return packer->ring + (parcel - packer->ring + 1) % PARCELS;
}

static void *write_parcels(void *data) {
    struct packer *packer = data;
    g_autofree char *text = memory_new(char, PARCEL_ENTRIES *ENTRY_ROOM);
    for (struct parcel *parcel = packer->ring;; parcel = after(packer, parcel)) {
        wait_for(&packer->full);
        if (parcel->is_last)
            return NULL;
        /* A report reads one kind at a time, so rows of a kind should share the file's pages. */
        for (enum packed_kind kind = 0; kind < PACKED_KINDS; kind++) {
            for (size_t i = 0; i < parcel->rows.count; i++) {
                struct parcel_row row = parcel->rows.items[i];
                if (row.key.kind == kind)
                    write_row(&packer->insert, row.key, parcel->entries + row.start,
                              parcel->entries + row.end, text);
            }
        }
        parcel->rows.count = parcel->count = 0;
        sem_post(&packer->empty);
    }
}

void packer_open(struct packer *packer, struct sql *sql) {
    *packer =
        (struct packer){.ring = memory_new(struct parcel, PARCELS),
                        .insert = stmt_prepare(sql, "INSERT INTO packed VALUES (?, ?, ?, ?)")};
    packer->parcel = packer->ring;
    sem_init(&packer->full, 0, 0);
    sem_init(&packer->empty, 0, PARCELS - 1);
    packer->thread = parallel_start(write_parcels, packer);
}

void packer_begin(struct packer *packer, struct packed_key key) {
    struct parcel *parcel = packer->parcel;
    size_t start = parcel->rows.count ? array_last(&parcel->rows).end : 0;
    if (parcel->count > start)
        array_push(&parcel->rows, (struct parcel_row){packer->key, start, parcel->count});
    packer->key = key;
}

void packer_send(struct packer *packer) {
    packer_begin(packer, packer->key);
    sem_post(&packer->full);
    wait_for(&packer->empty);
    packer->parcel = after(packer, packer->parcel);
}

void packer_flush(struct packer *packer) {
    packer_send(packer);
    for (size_t i = 1; i < PARCELS; i++)
        wait_for(&packer->empty);
    for (size_t i = 1; i < PARCELS; i++)
        sem_post(&packer->empty);
}

void packer_close(struct packer *packer) {
    packer->parcel->is_last = true;
    sem_post(&packer->full);
    pthread_join(packer->thread, NULL);
    stmt_finish(&packer->insert);
    for (size_t i = 0; i < PARCELS; i++)
        array_free(&packer->ring[i].rows);
    g_free(packer->ring);
    sem_destroy(&packer->full);
    sem_destroy(&packer->empty);
}
