/* The copy's private, writable mappings: all the memory that can hold a pointer. */
#pragma once

#include "tracer/unwind/loader.h"

enum mapping_kind {
    MAPPING_OTHER,
    MAPPING_BINARY, /* a binary's variables */
    MAPPING_MAIN_STACK,
    MAPPING_GUARDED, /* above a few pages without access, as a thread's stack is */
    MAPPING_MALLOC,  /* one of the C library's heaps */
};

struct mapping {
    uintptr_t start, end;
    enum mapping_kind kind;
    bool is_arena;    /* a heap other than the first, which has a header */
    const char *path; /* of a binary */
    uintptr_t bias;
};

struct mappings {
    struct mapping *items;
    size_t count;
};

/* One this large, such as a sanitizer's, would take hours to go through. */
static inline bool mapping_is_reservation(const struct mapping *mapping) {
    return mapping->end - mapping->start > UINT64_C(1) << 40;
}

/* The one that has the address, or NULL. */
const struct mapping *maps_find(const struct mappings *all, uintptr_t address);

/* To be called before the census maps memory of its own. None if /proc is not there. */
struct mappings maps_read(void);
