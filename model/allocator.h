/* The functions that a block of memory can come from. */
#pragma once

enum allocator {
    ALLOCATOR_NONE, /* the format does not say, or the site is not an allocation */
    ALLOCATOR_MALLOC,
    ALLOCATOR_CALLOC,
    ALLOCATOR_REALLOC,
    ALLOCATOR_POSIX_MEMALIGN,
    ALLOCATOR_ALIGNED_ALLOC,
    ALLOCATOR_MEMALIGN,
    ALLOCATOR_VALLOC,
    ALLOCATOR_PVALLOC,
    ALLOCATOR_MMAP,
    ALLOCATOR_PYMALLOC_MALLOC,
    ALLOCATOR_PYMALLOC_CALLOC,
    ALLOCATOR_PYMALLOC_REALLOC,
    ALLOCATORS
};

enum allocator_family { FAMILY_MALLOC, FAMILY_MMAP, FAMILY_PYMALLOC, FAMILIES };

extern const char *const allocator_names[ALLOCATORS];
extern const char *const allocator_family_names[FAMILIES + 1]; /* ends with NULL */

enum allocator_family allocator_family(enum allocator allocator);
