/* What the library asks of the system for itself, past the functions that it replaces. */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <threads.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* This model never allocates, so it is safe in malloc() and in a signal handler. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// clang-format off
#define MEMORY_FUNCTIONS(EACH)                                                                     \
    EACH(malloc) EACH(free) EACH(calloc) EACH(realloc) EACH(posix_memalign) EACH(aligned_alloc)    \
    EACH(memalign) EACH(valloc) EACH(pvalloc) EACH(mmap) EACH(munmap) EACH(mremap) EACH(mprotect)
#define REPLACED_FUNCTIONS(EACH)                                                                   \
    MEMORY_FUNCTIONS(EACH)                                                                         \
    EACH(chroot) EACH(pthread_create) EACH(thrd_create) EACH(prctl) EACH(pthread_setname_np)       \
    EACH(sigaction) EACH(signal) EACH(__sysv_signal) EACH(sigprocmask) EACH(pthread_sigmask)       \
    EACH(sigaltstack) EACH(_exit) EACH(quick_exit) EACH(daemon) EACH(execve) EACH(execvpe)         \
    EACH(fexecve) EACH(posix_spawn) EACH(posix_spawnp) EACH(setuid) EACH(seteuid) EACH(setreuid)   \
    EACH(setresuid) EACH(dlclose) EACH(setenv) EACH(unsetenv)
// clang-format on

/* The definitions that the program would have used without this library. */
extern struct next_functions {
#define DECLARE(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    REPLACED_FUNCTIONS(DECLARE)
#undef DECLARE
} next;

extern atomic_bool next_is_found;

bool next_find(void);
void next_fill(void *(*find)(const char *name));

/* Fills `next` on first use. False only for a call that dlsym() makes meanwhile. */
static ALWAYS_INLINE bool next_ready(void) {
    return atomic_load_explicit(&next_is_found, memory_order_acquire) || next_find();
}

#define NEXT(name) (next_ready(), next.name)

/* Gives the calling thread an empty table of descriptors, in place of the one that it shares. */
bool descriptors_leave(void);

/* Zeroed memory that no allocator knows of, and that costs nothing until it is touched; or NULL. */
void *pages_new(size_t size_bytes);
void pages_free(void *pages, size_t size_bytes);

struct pages {
    void *start;
    size_t size_bytes;
};

/* Makes the pages at least that large, which may move them. They are whole at every step, since
 * another thread may fork meanwhile. */
bool pages_reserve(struct pages *pages, size_t size_bytes);
