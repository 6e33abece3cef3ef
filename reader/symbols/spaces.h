/* A process's address spaces over time: which binary an address was in, at which offset. */
#pragma once

#include "reader/native.h"

#define NO_BINARY UINT32_MAX

/* A place in the code: an offset in a binary, or a bare address with NO_BINARY. */
struct place {
    uint64_t offset, binary;
};

struct loaded_range {
    uint64_t start, end, bias;
    uint32_t binary;
};

/* A list of images that only adds to the one before it is read as one with it: that names the code
 * that runs while a library is still being loaded, and spares resolving every stack once for each
 * dlopen(). A space is such a run of generations, named by its last. */
struct spaces {
    const struct native *native;
    uint32_t *by_generation;
    uint32_t *binary_by_image;
    id_array binaries; /* distinct files, each as the first image that is one of it */
    uint32_t current;
    ARRAY(struct loaded_range) ranges; /* of the current space, in order */
};

void spaces_init(struct spaces *spaces, const struct native *native);
void spaces_free(struct spaces *spaces);

/* Quick while successive calls are about the same space. */
struct place spaces_find(struct spaces *spaces, uint32_t space, uint64_t address);
