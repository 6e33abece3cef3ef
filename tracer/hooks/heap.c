#include "tracer/hooks/heap.h"

#include "tracer/children.h"
#include "tracer/process.h"
#include "tracer/stacks/tree.h"

#include <stdarg.h>

/* The threads that are inside realloc(); under the ring's lock. */
static struct thread *resizing;

void heap_restart(void) {
    resizing = NULL;
}

/* True if the call is one to record; the thread is then in that state until finish(). A call from
 * inside the library is a signal handler's that could not be made to wait. */
static ALWAYS_INLINE bool begin(enum thread_state state) {
    if (UNLIKELY(self.busy)) {
        if (self.busy == THREAD_IN_LIBRARY && !process.period_ns)
            ring_count_gap(TRACE_GAP_EVENTS, 1);
        return false;
    }
    if (!process_is_recorded() || process.period_ns)
        return false;
    thread_set_state(state);
    return true;
}

/* The same, for a call that takes so much memory. */
static ALWAYS_INLINE bool begin_taking(size_t size, enum thread_state state) {
    if (begin(state))
        return true;
    children_note_allocation(size);
    return false;
}

static ALWAYS_INLINE void finish(int error) {
    thread_set_busy(false);
    errno = error;
}

/* The thread, with its stack taken; NULL if allocations are not wanted now. */
static ALWAYS_INLINE struct thread *take_stack(void) {
    struct thread *thread = process_is_paused() ? NULL : thread_get();
    if (thread)
        stack_take_here(&thread->stack);
    return thread;
}

static ALWAYS_INLINE bool lock_as_thread(void) {
    if (!ring_lock())
        return false;
    ring_write_thread(thread_id());
    return true;
}

/* Whether realloc() frees its block is known only afterwards, and by then another thread may have
 * been given the address. That thread then writes the free. */
static void write_block(struct thread *thread, const void *block, size_t size,
                        enum trace_function from) {
    for (struct thread *other = resizing; other; other = other->next_resizing) {
        if (other->resized == block) {
            ring_write_free(block);
            other->resized = NULL;
        }
    }
    ring_write_allocate(block, size, tree_node(&thread->stack), from);
}

static ALWAYS_INLINE void *finish_block(void *block, size_t size, enum trace_function from) {
    thread_set_state(THREAD_IN_LIBRARY);
    int error = errno;
    struct thread *thread = block ? take_stack() : NULL;
    if (thread && lock_as_thread()) {
        write_block(thread, block, size, from);
        ring_unlock();
    }
    finish(error);
    return block;
}

/* dlsym() can do without the memory that it asks for while `next` is being filled. */
#define ALLOCATE(call, size, from)                                                                 \
    (!next_ready()                             ? NULL                                              \
     : begin_taking(size, THREAD_IN_ALLOCATOR) ? finish_block(next.call, size, from)               \
                                               : next.call)

EXPORT void *malloc(size_t size) {
    return ALLOCATE(malloc(size), size, TRACE_MALLOC);
}

EXPORT void *calloc(size_t nmemb, size_t size) {
    return ALLOCATE(calloc(nmemb, size), nmemb * size, TRACE_CALLOC);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    return ALLOCATE(aligned_alloc(alignment, size), size, TRACE_ALIGNED_ALLOC);
}

EXPORT void *memalign(size_t alignment, size_t size) {
    return ALLOCATE(memalign(alignment, size), size, TRACE_MEMALIGN);
}

EXPORT void *valloc(size_t size) {
    return ALLOCATE(valloc(size), size, TRACE_VALLOC);
}

EXPORT void *pvalloc(size_t size) {
    return ALLOCATE(pvalloc(size), size, TRACE_PVALLOC);
}

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size) {
    bool recorded = begin_taking(size, THREAD_IN_ALLOCATOR);
    int error = NEXT(posix_memalign)(memptr, alignment, size);
    if (recorded)
        finish_block(error ? NULL : *memptr, size, TRACE_POSIX_MEMALIGN);
    return error;
}

EXPORT void free(void *ptr) {
    if (!ptr || !next_ready())
        return;
    if (UNLIKELY(range_has(images_loader_code, (uintptr_t)__builtin_return_address(0))))
        images_note_loader_free(ptr);
    int error = errno;
    bool recorded = begin(THREAD_IN_LIBRARY);
    if (recorded && lock_as_thread()) {
        ring_write_free(ptr);
        ring_unlock();
    }
    if (recorded)
        thread_set_state(THREAD_IN_ALLOCATOR);
    next.free(ptr);
    if (recorded)
        finish(error);
}

/* False if the thread was not inside realloc(). */
static bool end_resizing(struct thread *thread, bool freed) {
    struct thread **link = &resizing;
    while (*link && *link != thread)
        link = &(*link)->next_resizing;
    if (!*link)
        return false;
    *link = thread->next_resizing;
    if (freed && thread->resized)
        ring_write_free(thread->resized);
    return true;
}

static struct thread *begin_resizing(const void *block) {
    struct thread *thread = thread_get();
    if (!thread || !ring_lock())
        return NULL;
    if (end_resizing(thread, false)) /* a signal handler has interrupted, or left, an earlier one */
        ring_count_gap(TRACE_GAP_EVENTS, 1);
    thread->resized = block;
    thread->next_resizing = resizing;
    resizing = thread;
    ring_unlock();
    return thread;
}

EXPORT void *realloc(void *ptr, size_t size) {
    if (!ptr)
        return ALLOCATE(realloc(NULL, size), size, TRACE_REALLOC);
    if (!begin_taking(size, THREAD_IN_LIBRARY))
        return NEXT(realloc)(ptr, size);
    int error = errno;
    struct thread *thread = begin_resizing(ptr);
    thread_set_state(THREAD_IN_ALLOCATOR);
    errno = error;
    void *block = next.realloc(ptr, size);
    thread_set_state(THREAD_IN_LIBRARY);
    error = errno;
    bool wanted = thread && block && take_stack();
    if (thread && lock_as_thread()) {
        end_resizing(thread, block || size == 0);
        if (wanted)
            write_block(thread, block, size, TRACE_REALLOC);
        ring_unlock();
    }
    finish(error);
    return block;
}

/* The kernel maps and unmaps whole pages. */
static size_t whole_pages(size_t size) {
    size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

/* Until some range has had no access, giving access changes nothing that reports count. */
static atomic_bool has_reservations;

static void write_map(struct thread *thread, const void *start, size_t size, unsigned flags) {
    if (flags & TRACE_MAP_NO_ACCESS)
        has_reservations = true;
    uint32_t node = tree_node(&thread->stack);
    ring_write(&(struct trace_record){
        TRACE_MAP, .numbers = {(uintptr_t)start, whole_pages(size), node, flags}});
}

static void write_unmap(const void *start, size_t size) {
    ring_write(
        &(struct trace_record){TRACE_UNMAP, .numbers = {(uintptr_t)start, whole_pages(size)}});
}

EXPORT void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset) {
    bool takes_memory = flags & MAP_ANONYMOUS && prot != PROT_NONE;
    if (!begin_taking(takes_memory ? len : 0, THREAD_IN_LIBRARY))
        return NEXT(mmap)(addr, len, prot, flags, fd, offset);
    void *start = next.mmap(addr, len, prot, flags, fd, offset);
    int error = errno;
    struct thread *thread = start == MAP_FAILED ? NULL : take_stack();
    if (start != MAP_FAILED && lock_as_thread()) {
        if (thread)
            write_map(thread, start, len,
                      (flags & MAP_ANONYMOUS ? 0 : TRACE_MAP_FILE) |
                          (prot == PROT_NONE ? TRACE_MAP_NO_ACCESS : 0));
        else if (flags & MAP_FIXED)
            write_unmap(start, len);
        ring_unlock();
    }
    finish(error);
    return start;
}

EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORT int mprotect(void *addr, size_t len, int prot) {
    if ((prot != PROT_NONE && !has_reservations) || !begin(THREAD_IN_LIBRARY))
        return NEXT(mprotect)(addr, len, prot);
    int result = next.mprotect(addr, len, prot);
    int error = errno;
    struct thread *thread = result == 0 ? take_stack() : NULL;
    if (thread && lock_as_thread()) {
        write_map(thread, addr, len,
                  TRACE_MAP_PROTECTED | (prot == PROT_NONE ? TRACE_MAP_NO_ACCESS : 0));
        ring_unlock();
    }
    finish(error);
    return result;
}

/* These two can fail, so they keep the lock across the call: nobody can record the range anew
 * before its end is written. */
EXPORT int munmap(void *addr, size_t len) {
    if (!begin(THREAD_IN_LIBRARY))
        return NEXT(munmap)(addr, len);
    int error = errno;
    bool locked = lock_as_thread();
    int result = next.munmap(addr, len);
    error = result ? errno : error;
    if (locked && result == 0)
        write_unmap(addr, len);
    if (locked)
        ring_unlock();
    finish(error);
    return result;
}

EXPORT void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    void *target = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    if (!begin(THREAD_IN_LIBRARY))
        return NEXT(mremap)(addr, old_len, new_len, flags, target);
    int error = errno;
    struct thread *thread = take_stack();
    bool locked = lock_as_thread();
    void *start = next.mremap(addr, old_len, new_len, flags, target);
    error = start == MAP_FAILED ? errno : error;
    if (locked && start != MAP_FAILED) {
        if (old_len && !(flags & MREMAP_DONTUNMAP))
            write_unmap(addr, old_len);
        if (thread)
            write_map(thread, start, new_len, TRACE_MAP_MOVED);
    }
    if (locked)
        ring_unlock();
    finish(error);
    return start;
}
