#include "tracer/hooks/pymalloc.h"

#include "tracer/hooks/call.h"

/* A live pick wastes up to PYTHON_SMALL_BYTES, which from this period on is 3% of the heap or less.
 */
enum { LEAST_PERIOD_BYTES = 16 << 10 };

struct arena_allocator { /* PyObjectArenaAllocator */
    void *context;
    void *(*allocate)(void *context, size_t size);
    void (*free)(void *context, void *arena, size_t size);
};

static struct python_allocator pymalloc;
static struct arena_allocator arenas;
static void (*get_arenas)(struct arena_allocator *), (*set_arenas)(struct arena_allocator *);

static ALWAYS_INLINE bool is_small(size_t size) {
    return size - 1 < PYTHON_SMALL_BYTES;
}

static size_t padded(size_t size, bool is_picked) {
    return is_picked && is_small(size) ? PYTHON_SMALL_BYTES + 1 : size;
}

static enum call_stack stack_kind(void) {
    return process.is_all_native || !python_is(PYTHON_RUNNING) ? CALL_NATIVE_STACK
                                                               : CALL_PYTHON_STACK;
}

/* With no frees to see, allocations must notice that the interpreter is ending. */
static bool begin(enum thread_state state) {
    if (python_may_be_ending() && call_begin(THREAD_IN_LIBRARY))
        self_set_busy(false);
    return call_begin(state);
}

static void *allocate(void *context, size_t size, enum trace_function from) {
    return from == TRACE_PYTHON_CALLOC ? pymalloc.calloc(context, 1, size)
                                       : pymalloc.malloc(context, size);
}

static NOINLINE void *record_allocation(void *context, size_t size, enum trace_function from) {
    if (!begin(THREAD_IN_ALLOCATOR))
        return allocate(context, size, from);
    bool is_picked = picks_decide(size);
    void *block = allocate(context, padded(size, is_picked), from);
    call_finish_picked(is_picked ? block : NULL, size, from, stack_kind());
    return block;
}

/* pymalloc must not be seen to hand this one on to malloc(), which would count it again. */
static NOINLINE void *allocate_large(void *context, size_t size, enum trace_function from) {
    return call_passes_allocation(size) ? call_finish_passing_block(allocate(context, size, from))
                                        : record_allocation(context, size, from);
}

static void *sampled_malloc(void *context, size_t size) {
    if (UNLIKELY(!is_small(size)))
        return allocate_large(context, size, TRACE_PYTHON_MALLOC);
    if (python_may_be_ending() || !picks_pass(size))
        return record_allocation(context, size, TRACE_PYTHON_MALLOC);
    return pymalloc.malloc(context, size);
}

/* Python has checked that the product fits. */
static void *sampled_calloc(void *context, size_t count, size_t size) {
    return allocate_large(context, count * size, TRACE_PYTHON_CALLOC);
}

static NOINLINE void *record_resize(void *context, void *old, size_t size) {
    if (!old)
        return record_allocation(context, size, TRACE_PYTHON_REALLOC);
    if (!begin(THREAD_IN_LIBRARY))
        return pymalloc.realloc(context, old, size);
    bool is_picked = picks_decide(size);
    struct thread *thread = call_begin_resizing(old);
    void *block = pymalloc.realloc(context, old, padded(size, is_picked));
    call_finish_resizing_picked(thread, block != NULL, is_picked ? block : NULL, size,
                                TRACE_PYTHON_REALLOC, stack_kind());
    return block;
}

/* Under the GIL no census can come between. */
static void *sampled_realloc(void *context, void *old, size_t size) {
    return call_pass_if(call_may_pass_free(old) && picks_pass(size))
               ? call_finish_passing_block(pymalloc.realloc(context, old, size))
               : record_resize(context, old, size);
}

/* The same functions serve the stacks of frames, whose mappings are recorded. */
static bool hide_arena(size_t size) {
    return call_pass_if(size == PYTHON_ARENA_BYTES && !self.busy);
}

static void *allocate_arena(void *context, size_t size) {
    return hide_arena(size) ? call_finish_passing_block(arenas.allocate(context, size))
                            : arenas.allocate(context, size);
}

static void free_arena(void *context, void *arena, size_t size) {
    bool is_hidden = hide_arena(size);
    arenas.free(context, arena, size);
    if (is_hidden)
        call_finish_passing();
}

bool pymalloc_hooks_install(void) {
    struct python_allocator current;
    python.get_allocator(PYTHON_FIRST_DOMAIN, &current);
    if (current.malloc == sampled_malloc) /* an interpreter that is started again has kept it */
        return true;
    const char *(*get_name)(void) =
        (__typeof__(get_name))python_symbol("_PyMem_GetCurrentAllocatorName");
    get_arenas = (__typeof__(get_arenas))python_symbol("PyObject_GetArenaAllocator");
    set_arenas = (__typeof__(set_arenas))python_symbol("PyObject_SetArenaAllocator");
    if (picks.period_bytes < LEAST_PERIOD_BYTES || !get_name || !get_arenas || !set_arenas)
        return false;
    const char *name = get_name();
    if (!name || strcmp(name, "pymalloc") != 0)
        return false;
    pymalloc = current;
    struct arena_allocator found;
    get_arenas(&found);
    if (found.allocate != allocate_arena) {
        arenas = found;
        set_arenas(&(struct arena_allocator){arenas.context, allocate_arena, free_arena});
    }
    for (int i = 0; i < PYTHON_DOMAINS; i++)
        python.set_allocator(PYTHON_FIRST_DOMAIN + i,
                             &(struct python_allocator){pymalloc.context, sampled_malloc,
                                                        sampled_calloc, sampled_realloc,
                                                        pymalloc.free});
    return true;
}

void pymalloc_hooks_remove(void) {
    struct arena_allocator found = {0};
    if (arenas.allocate)
        get_arenas(&found);
    if (found.allocate == allocate_arena)
        set_arenas(&arenas);
}
