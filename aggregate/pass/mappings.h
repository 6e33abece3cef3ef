/* The live mapped ranges, in address order. Unmapping may trim a mapping, or split it in two. */
#pragma once

#include "base/array.h"

struct chunk_entry {
    uint64_t end; /* of the chunk's last region */
    struct chunk *chunk;
};

/* A sorted array, cut into chunks so that a change moves little. A zeroed one is empty. */
struct mappings {
    ARRAY(struct chunk_entry) chunks;
    size_t last_chunk; /* that was searched, and is likely to be next */
};

/* Part of a mapping that has gone, or that is still there at the end. */
struct mapping_part {
    uint32_t site, born;
    uint64_t address;
    int64_t size;
    int count_change; /* -1 if a region vanished, 1 if one was split, else 0 */
    bool is_last;     /* nothing more of its mapping is left */
};

typedef void mapping_visitor(void *context, const struct mapping_part *part);

void mappings_free(struct mappings *mappings);

/* The range must not be empty, and must be free. */
void mappings_add(struct mappings *mappings, uint64_t address, int64_t size, uint32_t site,
                  uint32_t born);

/* Cuts the range out of every mapping that it overlaps, and reports each part. */
void mappings_remove(struct mappings *mappings, uint64_t address, uint64_t size,
                     mapping_visitor *visit, void *context);
