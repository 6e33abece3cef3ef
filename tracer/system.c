#include "tracer/system.h"

#include <errno.h>
#include <linux/close_range.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

struct next_functions next;
atomic_bool next_is_found;

void next_fill(void *(*find)(const char *name)) {
#define FIND(name) next.name = (__typeof__(next.name))find(#name);
    REPLACED_FUNCTIONS(FIND)
}

static void *find_after_this_library(const char *name) {
    void *volatile address = dlsym(RTLD_NEXT, name); /* it goes by its caller, so no tail call */
    return address;
}

bool next_find(void) {
    static THREAD_LOCAL volatile bool finding;
    if (finding)
        return false;
    finding = true;
    int saved = errno;
    next_fill(find_after_this_library);
    errno = saved;
    finding = false;
    next_is_found = true;
    return true;
}

bool descriptors_leave(void) {
    struct rlimit limit;
    if (syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) == 0)
        return true;
    if (unshare(CLONE_FILES) != 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return false;
    for (rlim_t fd = 0; fd < limit.rlim_cur; fd++)
        close((int)fd);
    return true;
}

void *pages_new(size_t size_bytes) {
    void *pages = next.mmap(NULL, size_bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, size_bytes, MADV_NOHUGEPAGE);
    return pages;
}

void pages_free(void *pages, size_t size_bytes) {
    if (pages)
        next.munmap(pages, size_bytes);
}

bool pages_reserve(struct pages *pages, size_t size_bytes) {
    enum { LEAST_BYTES = 1 << 16 };
    if (size_bytes <= pages->size_bytes)
        return true;
    size_t grown = 2 * size_bytes + LEAST_BYTES;
    struct pages old = *pages;
    void *start = pages_new(grown);
    if (!start)
        return false;
    if (old.start)
        memcpy(start, old.start, old.size_bytes);
    atomic_signal_fence(memory_order_seq_cst);
    pages->start = start;
    atomic_signal_fence(memory_order_seq_cst);
    pages->size_bytes = grown;
    pages_free(old.start, old.size_bytes);
    return true;
}
