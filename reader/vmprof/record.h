/* The header and the records of a vmprof profile. */
#pragma once

#include "reader/capture.h"

enum vmprof_marker {
    VMPROF_SAMPLE = 1,      /* count, entries, thread, rss_kib */
    VMPROF_CODE_NAME = 2,   /* id, text */
    VMPROF_TRAILER = 3,     /* time_ns, from version 5 */
    VMPROF_OLD_HEADER = 4,  /* that of version 0 */
    VMPROF_HEADER = 5,      /* read by vmprof_open() */
    VMPROF_START_TIME = 6,  /* time_ns */
    VMPROF_METADATA = 7,    /* key, text */
    VMPROF_NATIVE_NAME = 8, /* id, text */
};

enum vmprof_mode {
    VMPROF_MEMORY = 0x01,
    VMPROF_LINES = 0x02, /* entries are pairs of a line and an id */
    VMPROF_NATIVE = 0x04,
    VMPROF_TAGGED = 0x08, /* entries are pairs of a kind and an id */
    VMPROF_REAL_TIME = 0x10,
};

struct vmprof_decoder {
    struct stream *stream;
    unsigned version, mode;
    uint64_t period_us;
    GString *interpreter;

    /* The current record. */
    enum vmprof_marker marker;
    uint64_t offset, count, thread, rss_kib, id;
    int64_t time_ns;         /* since 1970; 0 if it is absent or absurd */
    ARRAY(uint64_t) entries; /* leaf first */
    GString *key, *text;
};

bool vmprof_matches(const uint8_t *bytes, size_t size);

/* Reads the header. The decoder must be closed even if this fails. */
MUST_CHECK bool vmprof_open(struct vmprof_decoder *decoder, struct stream *stream,
                            struct error *err);
void vmprof_close(struct vmprof_decoder *decoder);

/* False after the trailer, at the end of the data, or with a fault on the stream. */
bool vmprof_next(struct vmprof_decoder *decoder);

/* Records how the file ended. */
void vmprof_finish(const struct vmprof_decoder *decoder, struct capture *capture);
