#include "base/memory.h"

#include "base/parallel.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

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

/* The kernel keeps huge pages whole only in mappings that are a number of them long. */
static size_t rounded(size_t size_bytes) {
    return size_bytes < HUGE_PAGE_BYTES
               ? size_bytes
               : (size_bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
}

static void touch_huge_page(void *pages, size_t index) {
    ((volatile char *)pages)[index * HUGE_PAGE_BYTES] = 0;
}

void *memory_remap(void *pages, size_t old_bytes, size_t new_bytes) {
    pages = pages ? mremap(pages, rounded(old_bytes), rounded(new_bytes), MREMAP_MAYMOVE)
                  : mmap(NULL, rounded(new_bytes), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        memory_exhausted();
    madvise(pages, rounded(new_bytes), MADV_HUGEPAGE);
    /* The kernel clears each new page, which takes long enough to be worth every processor. */
    if (new_bytes > rounded(old_bytes))
        parallel_for((new_bytes - rounded(old_bytes)) / HUGE_PAGE_BYTES, touch_huge_page,
                     (char *)pages + rounded(old_bytes));
    return pages;
}

void memory_unmap(void *pages, size_t size_bytes) {
    if (pages)
        munmap(pages, rounded(size_bytes));
}
