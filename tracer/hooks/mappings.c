/* The replacements for mmap() and its kin. */
#include "tracer/hooks/call.h"
#include "tracer/hooks/python.h"

#include <stdarg.h>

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
    uint32_t node = thread_node(thread);
    ring_write(&(struct trace_record){
        TRACE_MAP, .numbers = {(uintptr_t)start, whole_pages(size), node, flags}});
}

static void write_unmap(const void *start, size_t size) {
    ring_write(
        &(struct trace_record){TRACE_UNMAP, .numbers = {(uintptr_t)start, whole_pages(size)}});
}

EXPORT void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset) {
    bool takes_memory = flags & MAP_ANONYMOUS && prot != PROT_NONE;
    if ((takes_memory && !self.busy && python_hooks_claim_arena(len)) ||
        !call_begin_taking(takes_memory ? len : 0, THREAD_IN_LIBRARY))
        return NEXT(mmap)(addr, len, prot, flags, fd, offset);
    void *start = next.mmap(addr, len, prot, flags, fd, offset);
    int error = errno;
    struct thread *thread = start == MAP_FAILED ? NULL : call_take_stack();
    if (start != MAP_FAILED && call_lock_as_thread()) {
        if (thread)
            write_map(thread, start, len,
                      (flags & MAP_ANONYMOUS ? 0 : TRACE_MAP_FILE) |
                          (prot == PROT_NONE ? TRACE_MAP_NO_ACCESS : 0));
        else if (flags & MAP_FIXED)
            write_unmap(start, len);
        ring_unlock();
    }
    call_finish(error);
    return start;
}

EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORT int mprotect(void *addr, size_t len, int prot) {
    if ((prot != PROT_NONE && !has_reservations) || !call_begin(THREAD_IN_LIBRARY))
        return NEXT(mprotect)(addr, len, prot);
    int result = next.mprotect(addr, len, prot);
    int error = errno;
    struct thread *thread = result == 0 ? call_take_stack() : NULL;
    if (thread && call_lock_as_thread()) {
        write_map(thread, addr, len,
                  TRACE_MAP_PROTECTED | (prot == PROT_NONE ? TRACE_MAP_NO_ACCESS : 0));
        ring_unlock();
    }
    call_finish(error);
    return result;
}

/* These two can fail, so they keep the lock across the call: nobody can record the range anew
 * before its end is written. */
EXPORT int munmap(void *addr, size_t len) {
    if (!call_begin(THREAD_IN_LIBRARY))
        return NEXT(munmap)(addr, len);
    int error = errno;
    bool locked = call_lock_as_thread();
    int result = next.munmap(addr, len);
    error = result ? errno : error;
    if (locked && result == 0)
        write_unmap(addr, len);
    if (locked)
        ring_unlock();
    call_finish(error);
    return result;
}

EXPORT void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    void *target = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    if (!call_begin(THREAD_IN_LIBRARY))
        return NEXT(mremap)(addr, old_len, new_len, flags, target);
    int error = errno;
    struct thread *thread = call_take_stack();
    bool locked = call_lock_as_thread();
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
    call_finish(error);
    return start;
}
