#include "tracer/hooks/python.h"

#include "tracer/hooks/call.h"

/* PYMEM_DOMAIN_MEM and PYMEM_DOMAIN_OBJ. The raw domain is malloc() itself. */
enum { FIRST_DOMAIN = 1, DOMAINS = 2 };

static struct python_allocator wrapped[DOMAINS];

#define FINISH(finish, ...)                                                                        \
    (process.is_all_native || !python_is(PYTHON_RUNNING) ? finish(__VA_ARGS__, CALL_NATIVE_STACK)  \
                                                         : finish(__VA_ARGS__, CALL_PYTHON_STACK))

__attribute__((flatten)) static void *traced_malloc(void *context, size_t size) {
    const struct python_allocator *inner = context;
    if (!call_begin(THREAD_IN_ALLOCATOR))
        return inner->malloc(inner->context, size);
    void *block = inner->malloc(inner->context, size);
    FINISH(call_finish_block, block, size, TRACE_PYTHON_MALLOC);
    return block;
}

static void *traced_calloc(void *context, size_t count, size_t size) {
    const struct python_allocator *inner = context;
    if (!call_begin(THREAD_IN_ALLOCATOR))
        return inner->calloc(inner->context, count, size);
    void *block = inner->calloc(inner->context, count, size);
    FINISH(call_finish_block, block, count * size, TRACE_PYTHON_CALLOC);
    return block;
}

static void *traced_realloc(void *context, void *old, size_t size) {
    const struct python_allocator *inner = context;
    if (!call_begin(old ? THREAD_IN_LIBRARY : THREAD_IN_ALLOCATOR))
        return inner->realloc(inner->context, old, size);
    struct thread *thread = old ? call_begin_resizing(old) : NULL;
    void *block = inner->realloc(inner->context, old, size);
    if (old)
        FINISH(call_finish_resizing, thread, block != NULL, block, size, TRACE_PYTHON_REALLOC);
    else
        FINISH(call_finish_block, block, size, TRACE_PYTHON_REALLOC);
    return block;
}

__attribute__((flatten)) static void traced_free(void *context, void *block) {
    const struct python_allocator *inner = context;
    if (!block || !call_begin(THREAD_IN_LIBRARY)) {
        inner->free(inner->context, block);
        return;
    }
    int error = *self_errno();
    call_write_free(block);
    inner->free(inner->context, block);
    call_finish(error);
}

/* An interpreter that is started again may have kept the wrappers. */
static void wrap(int domain, struct python_allocator *inner) {
    struct python_allocator current;
    python.get_allocator(domain, &current);
    if (current.malloc == traced_malloc)
        return;
    *inner = current;
    python.set_allocator(domain, &(struct python_allocator){inner, traced_malloc, traced_calloc,
                                                            traced_realloc, traced_free});
}

void python_hooks_install(void) {
    const void *thread_state = python.is_finalizing() ? NULL : python.this_thread();
    if (!thread_state || !python_check_thread(thread_state))
        return;
    python_lines_watch();
    for (int i = 0; process.traces_python_allocators && i < DOMAINS; i++)
        wrap(FIRST_DOMAIN + i, &wrapped[i]);
    python.state = PYTHON_RUNNING;
}

bool python_hooks_claim_arena(size_t size_bytes) {
    enum { ARENA_BYTES = 1 << 20, LAST_MINOR = 11 };
    static atomic_bool is_claimed;
    return size_bytes == ARENA_BYTES && python_is_readable() && python.layout.minor <= LAST_MINOR &&
           process.traces_python_allocators && strstr(python_allocator_name(), "pymalloc") &&
           !atomic_exchange(&is_claimed, true);
}
