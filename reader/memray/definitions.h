/* The records that define what later ones refer to: frames, code objects, native nodes, images. */
#pragma once

#include "reader/memray/line_table.h"
#include "reader/memray/record.h"

struct memray_code {
    uint32_t function, file;
    size_t first_span, span_count;
};

struct memray_definitions {
    struct memray_decoder *decoder;
    struct capture *capture;
    TABLE(uint64_t) frame_ids, code_ids; /* the file's ids; a row's index is one into: */
    id_array frames;
    ARRAY(struct memray_code) codes;
    TABLE(struct capture_site) site_keys; /* of memray_site(); calls.c finds most by their stack */
    id_array sites;
    line_spans spans;
};

/* A Python stack, less the frames that were already running when tracking began. */
struct memray_level {
    uint32_t stack;
    uint32_t outer_loops; /* the entry frames among those left out */
};

void memray_definitions_free(struct memray_definitions *definitions);

/* Takes in a defining record. Each of these is false with a fault on the stream. */
MUST_CHECK bool memray_define(struct memray_definitions *definitions,
                              const struct memray_record *record);

MUST_CHECK bool memray_frame_by_id(struct memray_definitions *definitions, uint64_t id,
                                   uint32_t *frame);
MUST_CHECK bool memray_frame_in_code(struct memray_definitions *definitions, uint64_t code,
                                     int64_t offset, bool is_entry, uint32_t *frame);

/* The site of an allocation on `level`, whose native stack is `node` in `generation`. */
MUST_CHECK bool memray_site(struct memray_definitions *definitions, struct memray_level level,
                            struct context context, uint64_t node, uint64_t generation,
                            uint32_t *site);

/* `caller` with `frame` on top; if the frame is `skipped`, the stack stays as it was. */
struct memray_level memray_call(struct catalog *catalog, struct memray_level caller, uint32_t frame,
                                bool skipped);
