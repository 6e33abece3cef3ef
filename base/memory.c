#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static void (*before_exhausted)(void);

void memory_before_exhausted(void (*prepare)(void)) {
    before_exhausted = prepare;
}

_Noreturn void memory_exhausted(void) {
    if (before_exhausted)
        before_exhausted();
    fputs("tracekit: out of memory\n", stderr);
    exit(2);
}

void *memory_zeroed(size_t count, size_t item_size) {
    void *items = g_try_malloc0_n(MAX(count, 1), item_size);
    if (!items)
        memory_exhausted();
    return items;
}

void *memory_map(size_t size_bytes) {
    void *pages =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        memory_exhausted();
    madvise(pages, size_bytes, MADV_HUGEPAGE);
    return pages;
}

void memory_unmap(void *pages, size_t size_bytes) {
    if (pages)
        munmap(pages, size_bytes);
}
