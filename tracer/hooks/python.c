#include "tracer/hooks/python.h"

#include "tracer/hooks/call.h"
#include "tracer/hooks/pymalloc.h"

static struct python_allocator wrapped[PYTHON_DOMAINS], wrappers[PYTHON_DOMAINS];

#define FINISH(finish, ...)                                                                        \
    (process.is_all_native || !python_is(PYTHON_RUNNING) ? finish(__VA_ARGS__, CALL_NATIVE_STACK)  \
                                                         : finish(__VA_ARGS__, CALL_PYTHON_STACK))

__attribute__((flatten)) static void *traced_malloc(void *context, size_t size) {
    const struct python_allocator *inner = context;
    if (call_passes_allocation(size))
        return call_finish_passing_block(inner->malloc(inner->context, size));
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
    if (call_passes_free(block)) {
        inner->free(inner->context, block);
        call_finish_passing();
        return;
    }
    if (!block || !call_begin(THREAD_IN_LIBRARY)) {
        inner->free(inner->context, block);
        return;
    }
    int error = *self_errno();
    call_write_free(block);
    inner->free(inner->context, block);
    call_finish(error);
}

/* A domain keeps its context, so a thread that has read half of the change is still right. */
#define DEFINE_WRAPPERS(i)                                                                         \
    static void *malloc_##i(void *unused, size_t size) {                                           \
        return (void)unused, traced_malloc(&wrapped[i], size);                                     \
    }                                                                                              \
    static void *calloc_##i(void *unused, size_t count, size_t size) {                             \
        return (void)unused, traced_calloc(&wrapped[i], count, size);                              \
    }                                                                                              \
    static void *realloc_##i(void *unused, void *old, size_t size) {                               \
        return (void)unused, traced_realloc(&wrapped[i], old, size);                               \
    }                                                                                              \
    static void free_##i(void *unused, void *block) {                                              \
        (void)unused, traced_free(&wrapped[i], block);                                             \
    }
DEFINE_WRAPPERS(0)
DEFINE_WRAPPERS(1)

static struct python_allocator current_allocator(int i) {
    struct python_allocator current;
    python.get_allocator(PYTHON_FIRST_DOMAIN + i, &current);
    return current;
}

/* An interpreter that is started again may have kept the wrappers. So may tracemalloc, which calls
 * what it has found; unlike Python's own allocators, it has a context. */
static bool is_wrapped(void) {
    struct python_allocator current = current_allocator(0);
    return wrappers[0].malloc && (current.malloc == wrappers[0].malloc ||
                                  (current.context && current.malloc != wrapped[0].malloc));
}

static void wrap(void) {
    static atomic_flag is_wrapping;
    if (atomic_flag_test_and_set(&is_wrapping))
        return;
    if (!is_wrapped()) {
        for (int i = 0; i < PYTHON_DOMAINS; i++)
            wrapped[i] = current_allocator(i);
        struct python_allocator own[PYTHON_DOMAINS] = {
            {wrapped[0].context, malloc_0, calloc_0, realloc_0, free_0},
            {wrapped[1].context, malloc_1, calloc_1, realloc_1, free_1}};
        bool is_done = pymalloc_hooks_install();
        for (int i = 0; i < PYTHON_DOMAINS; i++) {
            if (!is_done)
                python.set_allocator(PYTHON_FIRST_DOMAIN + i, &own[i]);
            wrappers[i] = current_allocator(i);
        }
    }
    atomic_flag_clear(&is_wrapping);
}

static void install(void) {
    python_lines_watch();
    if (process.traces_python_allocators)
        wrap();
    python_set_running(true);
}

void python_hooks_install(void) {
    const void *thread_state = python.is_finalizing() ? NULL : python.this_thread();
    if (thread_state && python_check_thread(thread_state))
        install();
}

void python_hooks_attach(void) {
    if (!python_is_readable())
        return;
    python_set_running(false);
    int (*is_initialized)(void) = (__typeof__(is_initialized))python_symbol("Py_IsInitialized");
    if (process.period_ns || !is_initialized || !is_initialized() || python.is_finalizing())
        return;
    if (!python.this_thread() || python_check_thread(python.this_thread()))
        install();
}

void python_hooks_remove(void) {
    if (!python_is_readable())
        return;
    python_lines_unwatch();
    for (int i = 0; i < PYTHON_DOMAINS; i++) {
        if (current_allocator(i).malloc == wrappers[i].malloc) {
            python.set_allocator(PYTHON_FIRST_DOMAIN + i, &wrapped[i]);
            wrappers[i] = (struct python_allocator){0};
        }
    }
    if (!wrappers[0].malloc)
        pymalloc_hooks_remove();
}

bool python_hooks_claim_arena(size_t size_bytes) {
    enum { LAST_MINOR = 11 };
    static atomic_bool is_claimed;
    return size_bytes == PYTHON_ARENA_BYTES && python_is_readable() &&
           python.layout.minor <= LAST_MINOR && process.traces_python_allocators &&
           strstr(python_allocator_name(), "pymalloc") && !atomic_exchange(&is_claimed, true);
}
