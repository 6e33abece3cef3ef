/* The replacements for malloc() and its kin. */
#include "tracer/hooks/call.h"
#include "tracer/hooks/libraries.h"
#include "tracer/hooks/python.h"
#include "tracer/stacks/images.h"

static ALWAYS_INLINE void *finish_block(void *block, size_t size, enum trace_function from) {
    call_finish_block(block, size, from, CALL_NATIVE_STACK);
    if (UNLIKELY(python_is(PYTHON_STARTING)))
        python_hooks_install();
    if (UNLIKELY(python_is(PYTHON_STARTING)))
        picks_ask_again();
    return block;
}

/* Python's allocators are wrapped as it starts, even if the window comes later. */
static ALWAYS_INLINE void await_window(void) {
    if (UNLIKELY(python_is(PYTHON_STARTING)) && !self.busy && !process.period_ns &&
        ring_is_outside_window())
        python_hooks_install();
}

/* dlsym() can do without the memory that it asks for while `next` is being filled. */
#define ALLOCATE(call, size, from)                                                                 \
    (!next_ready()                                  ? NULL                                         \
     : call_begin_taking(size, THREAD_IN_ALLOCATOR) ? finish_block(next.call, size, from)          \
                                                    : (await_window(), next.call))

/* The commonest calls have their long way apart, so that the short one saves no registers. */
static NOINLINE void *record_malloc(size_t size) {
    return ALLOCATE(malloc(size), size, TRACE_MALLOC);
}

EXPORT void *malloc(size_t size) {
    return call_passes_allocation(size) ? call_finish_passing_allocation(next.malloc(size), size)
                                        : record_malloc(size);
}

static NOINLINE void *record_calloc(size_t nmemb, size_t size) {
    return ALLOCATE(calloc(nmemb, size), nmemb * size, TRACE_CALLOC);
}

EXPORT void *calloc(size_t nmemb, size_t size) {
    return call_passes_allocation(nmemb * size)
               ? call_finish_passing_allocation(next.calloc(nmemb, size), nmemb * size)
               : record_calloc(nmemb, size);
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
    bool recorded = call_begin_taking(size, THREAD_IN_ALLOCATOR);
    int error = NEXT(posix_memalign)(memptr, alignment, size);
    if (recorded)
        finish_block(error ? NULL : *memptr, size, TRACE_POSIX_MEMALIGN);
    return error;
}

static NOINLINE void record_free(void *ptr, bool is_loaders) {
    if (!ptr || !next_ready())
        return;
    if (UNLIKELY(is_loaders))
        libraries_note_loader_free(ptr);
    int error = *self_errno();
    bool recorded = call_begin(THREAD_IN_LIBRARY);
    if (recorded)
        call_write_free(ptr);
    next.free(ptr);
    if (recorded)
        call_finish(error);
}

EXPORT void free(void *ptr) {
    bool is_loaders = range_has(images_loader_code, (uintptr_t)__builtin_return_address(0));
    if (!is_loaders && call_passes_free(ptr)) {
        next.free(ptr);
        call_finish_passing();
    } else {
        record_free(ptr, is_loaders);
    }
}

static NOINLINE void *record_realloc(void *ptr, size_t size) {
    if (!ptr)
        return ALLOCATE(realloc(NULL, size), size, TRACE_REALLOC);
    if (!call_begin_taking(size, THREAD_IN_LIBRARY))
        return NEXT(realloc)(ptr, size);
    struct thread *thread = call_begin_resizing(ptr);
    void *block = next.realloc(ptr, size);
    call_finish_resizing(thread, block || size == 0, block, size, TRACE_REALLOC, CALL_NATIVE_STACK);
    return block;
}

EXPORT void *realloc(void *ptr, size_t size) {
    return call_passes_resize(ptr, size) ? call_finish_passing_resize(next.realloc(ptr, size))
                                         : record_realloc(ptr, size);
}
