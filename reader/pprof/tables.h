/* A profile's fields, sorted by kind. They come in any order and Go writes its strings last, so
 * nothing can be resolved before all have been read. */
#pragma once

#include "reader/pprof/field.h"

/* Messages of one type, still encoded. */
struct pprof_messages {
    ARRAY(uint8_t) bytes;
    id_array ends;
};

struct pprof_tables {
    struct stream *stream;
    struct capture *capture;
    struct pprof_messages messages[PPROF_FIELDS];
    int64_t numbers[PPROF_FIELDS];
    id_array strings; /* names */
    ARRAY(int64_t) comments;
    struct pprof_unpacker unpacker;
};

/* Reads to the end or to a fault on the stream, and gives the offset of the last field. */
uint64_t pprof_tables_read(struct pprof_tables *tables, struct stream *stream,
                           struct capture *capture);
void pprof_tables_free(struct pprof_tables *tables);

static inline size_t pprof_count(const struct pprof_tables *tables, enum pprof_field_number field) {
    return tables->messages[field].ends.count;
}

/* A message, which lasts until the next call; NULL after any fault on the stream. */
void *pprof_message(struct pprof_tables *tables, enum pprof_field_number field, size_t index);

/* A string as a name, or as its text. An index out of range is a fault on the stream. */
uint32_t pprof_name(struct pprof_tables *tables, int64_t index);
const char *pprof_text(struct pprof_tables *tables, int64_t index);
