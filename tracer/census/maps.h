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
    const char *path; /* of a binary */
    uintptr_t bias;
};

struct mappings {
    struct mapping *items;
    size_t count;
};

/* To be called before the census maps memory of its own. None if /proc is not there. */
struct mappings maps_read(void);
