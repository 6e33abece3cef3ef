#include "base/memory.h"

#include "base/parallel.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4 << 10, HUGE_PAGE_BYTES = 2 << 20 };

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

#ifdef __GLIBC__
/* What is freed is kept for any thread to reuse. */
void memory_prepare(void) {
    memory_expect_growth(false);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
    mallopt(M_ARENA_MAX, 1);
}

void memory_expect_growth(bool grows) {
    mallopt(M_MMAP_THRESHOLD, grows ? 512 << 10 : 4 << 20);
}
#else
void memory_prepare(void) {
}

void memory_expect_growth(bool grows G_GNUC_UNUSED) {
}
#endif

/* Rounds up to whole huge pages; the kernel splits them in a mapping of any other length. */
static size_t rounded(size_t size_bytes) {
    return size_bytes < HUGE_PAGE_BYTES
               ? size_bytes
               : (size_bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
}

struct fresh_pages {
    volatile char *start;
    size_t size_bytes;
};

/* Writes to each new page, because one that is read first faults twice. */
static void touch_piece(void *context, size_t piece) {
    const struct fresh_pages *fresh = context;
    size_t end = MIN((piece + 1) * HUGE_PAGE_BYTES, fresh->size_bytes);
    for (size_t at = piece * HUGE_PAGE_BYTES; at < end; at += PAGE_BYTES)
        fresh->start[at] = 0;
}

/* Addresses pass from thread to thread through mremap(), in an order that only the kernel sees.
 * This lock shows that order to ThreadSanitizer. */
static pthread_mutex_t mapping_lock = PTHREAD_MUTEX_INITIALIZER;

void *memory_remap(void *pages, size_t old_bytes, size_t new_bytes) {
    pthread_mutex_lock(&mapping_lock);
    pages = pages ? mremap(pages, rounded(old_bytes), rounded(new_bytes), MREMAP_MAYMOVE)
                  : mmap(NULL, rounded(new_bytes), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_mutex_unlock(&mapping_lock);
    if (pages == MAP_FAILED)
        memory_exhausted();
    madvise(pages, rounded(new_bytes), MADV_HUGEPAGE);
    /* The kernel clears each new page, which takes long enough to be worth every processor. */
    if (new_bytes > old_bytes) {
        struct fresh_pages fresh = {(char *)pages + old_bytes, new_bytes - old_bytes};
        parallel_for((fresh.size_bytes - 1) / HUGE_PAGE_BYTES + 1, touch_piece, &fresh);
    }
    return pages;
}

void memory_unmap(void *pages, size_t size_bytes) {
    pthread_mutex_lock(&mapping_lock);
    if (pages)
        munmap(pages, rounded(size_bytes));
    pthread_mutex_unlock(&mapping_lock);
}
