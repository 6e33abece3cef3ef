#include "model/allocator.h"

const char *const allocator_names[ALLOCATORS] = {
    [ALLOCATOR_NONE] = "",
    [ALLOCATOR_MALLOC] = "malloc",
    [ALLOCATOR_CALLOC] = "calloc",
    [ALLOCATOR_REALLOC] = "realloc",
    [ALLOCATOR_POSIX_MEMALIGN] = "posix_memalign",
    [ALLOCATOR_ALIGNED_ALLOC] = "aligned_alloc",
    [ALLOCATOR_MEMALIGN] = "memalign",
    [ALLOCATOR_VALLOC] = "valloc",
    [ALLOCATOR_PVALLOC] = "pvalloc",
    [ALLOCATOR_MMAP] = "mmap",
    [ALLOCATOR_PYMALLOC_MALLOC] = "pymalloc_malloc",
    [ALLOCATOR_PYMALLOC_CALLOC] = "pymalloc_calloc",
    [ALLOCATOR_PYMALLOC_REALLOC] = "pymalloc_realloc",
};

const char *const allocator_family_names[FAMILIES + 1] = {
    [FAMILY_MALLOC] = "malloc", [FAMILY_MMAP] = "mmap", [FAMILY_PYMALLOC] = "pymalloc"};

enum allocator_family allocator_family(enum allocator allocator) {
    switch (allocator) {
    case ALLOCATOR_MMAP:
        return FAMILY_MMAP;
    case ALLOCATOR_PYMALLOC_MALLOC:
    case ALLOCATOR_PYMALLOC_CALLOC:
    case ALLOCATOR_PYMALLOC_REALLOC:
        return FAMILY_PYMALLOC;
    default:
        return FAMILY_MALLOC;
    }
}
