/* Native stacks as a capture holds them: addresses, and the images that were loaded at the time. */
#pragma once

#include "base/table.h"
#include "model/catalog.h"

/* A return address and its caller's node. Node 0 is the empty stack. */
struct native_node {
    uint64_t address;
    uint32_t parent;
    /* Set for a frame that is already named, such as an interpreter's. An address is then where the
     * native function above it began that call, which places it among that function's inlines. */
    uint32_t frame;
};

/* A file's contribution to an address space; one file may be loaded many times. */
struct native_image {
    char *path;       /* as recorded: any bytes */
    GBytes *build_id; /* NULL if the format has none */
    uint64_t bias;
    size_t first_segment, segment_count;
};

struct native_segment {
    uint64_t address, size; /* before the bias is added */
};

/* The native half of a site. */
struct native_stack {
    uint32_t node;
    uint32_t generation; /* which list of images to read the addresses by; 0 for none */
    /* Evaluation loops at the outer end whose interpreted frames are not in the site's stack,
     * because they were running before tracking began. */
    uint32_t outer_loops;
};

struct native {
    ARRAY(struct native_node) nodes;
    TABLE(struct native_stack) stacks; /* stack 0 is empty */
    ARRAY(struct native_image) images;
    ARRAY(struct native_segment) segments;
    ARRAY(size_t) generations; /* where each begins in `images`; each is a complete list */
    /* The interpreter's outermost frames were not recorded, so only the inner ends line up. */
    bool pairs_from_inside;
    /* Each image is one mapping of code, and its segment's address is an offset in the file. */
    bool by_file_offset;
    /* If set, a stack ends before the first frame that passes this. */
    bool (*is_allocator)(const struct catalog *catalog, uint32_t frame);
};

void native_init(struct native *native);
void native_free(struct native *native);

void native_begin_generation(struct native *native);
void native_add_image(struct native *native, const char *path, uint64_t bias);
/* Adds to the last image, of which there must be one. */
void native_add_segment(struct native *native, uint64_t address, uint64_t size);

static inline uint32_t native_generation(const struct native *native) {
    return (uint32_t)native->generations.count - 1;
}
