/* A profile as a series of its top-level fields. protobuf-c decodes them one at a time: given the
 * whole profile, it would need many times the file's size, and could not say where a fault lies. */
#pragma once

#include "reader/capture.h"
#include "reader/pprof/profile.pb-c.h"

enum pprof_field_number {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE,
    PPROF_MAPPING,
    PPROF_LOCATION,
    PPROF_FUNCTION,
    PPROF_STRING,
    PPROF_DROP_FRAMES,
    PPROF_KEEP_FRAMES,
    PPROF_TIME,
    PPROF_DURATION,
    PPROF_PERIOD_TYPE,
    PPROF_PERIOD,
    PPROF_COMMENT,
    PPROF_DEFAULT_TYPE,
    PPROF_DOC_URL,
    PPROF_FIELDS
};

struct pprof_field {
    const ProtobufCFieldDescriptor *descriptor;
    uint64_t offset;
    uint64_t value;       /* the number, or the length of the bytes */
    const uint8_t *bytes; /* NULL for a number; they last until the next read */
};

bool pprof_matches(const uint8_t *bytes, size_t size);

/* Skips fields that the schema does not have. False at the end, or with a fault on the stream. */
bool pprof_next_field(struct stream *stream, struct pprof_field *field);

/* Holds one decoded message at a time. A zeroed one is ready for use. */
struct pprof_unpacker {
    _Alignas(max_align_t) uint8_t room[1 << 14];
    size_t used;
    ARRAY(void *) overflow;
};

/* The message, which lasts until the next call; or NULL, with a fault on the stream. */
void *pprof_unpack(struct pprof_unpacker *unpacker, const ProtobufCMessageDescriptor *type,
                   const uint8_t *bytes, size_t size, struct stream *stream);
void pprof_unpacker_free(struct pprof_unpacker *unpacker);
