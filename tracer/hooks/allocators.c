/* The replacements for other allocators' own functions. None takes more than six arguments, and all
 * are integers or pointers, so one type of function serves for every one. */
#include "tracer/allocators/functions.h"
#include "tracer/allocators/heaps.h"
#include "tracer/hooks/call.h"

typedef void *any_function(size_t, size_t, size_t, size_t, size_t, size_t);

struct call {
    const struct allocator_function *function;
    any_function *real;
    size_t arguments[1 + 6]; /* by position; the first is 0 */
};

static ALWAYS_INLINE void *run(const struct call *call) {
    const size_t *at = call->arguments;
    return call->real(at[1], at[2], at[3], at[4], at[5], at[6]);
}

static ALWAYS_INLINE void *block_of(const struct call *call) {
    return (void *)call->arguments[call->function->block];
}

/* A product that is too large makes the call fail, and must not come out as 0. */
static ALWAYS_INLINE size_t size_of(const struct call *call) {
    const struct allocator_function *function = call->function;
    size_t size = call->arguments[function->size];
    return function->count && __builtin_mul_overflow(size, call->arguments[function->count], &size)
               ? SIZE_MAX
               : size;
}

static ALWAYS_INLINE bool has_failed(const void *status) {
    return (int)(intptr_t)status != 0;
}

static NOINLINE void *finish_block(const struct call *call, void *block, size_t size) {
    call_finish_block(block, size, call->function->from, CALL_NATIVE_STACK);
    return block;
}

static NOINLINE void finish_resizing(struct thread *thread, bool freed, void *block, size_t size) {
    call_finish_resizing(thread, freed, block, size, TRACE_REALLOC, CALL_NATIVE_STACK);
}

static void *take(const struct call *call) {
    size_t size = size_of(call);
    if (call_passes_allocation(size))
        return call_finish_passing_allocation(run(call), size);
    return call_begin_taking(size, THREAD_IN_ALLOCATOR) ? finish_block(call, run(call), size)
                                                        : run(call);
}

/* The thread stays the program's own meanwhile: what a new handler frees is recorded, and an
 * exception leaves nothing behind. */
static void *take_or_throw(const struct call *call) {
    void *block = run(call);
    size_t size = size_of(call);
    if (call_passes_allocation(size))
        return call_finish_passing_allocation(block, size);
    return call_begin_taking(size, THREAD_IN_ALLOCATOR) ? finish_block(call, block, size) : block;
}

static void *take_into(const struct call *call) {
    if (!call_begin_taking(size_of(call), THREAD_IN_ALLOCATOR))
        return run(call);
    void *status = run(call);
    finish_block(call, has_failed(status) ? NULL : *(void **)block_of(call), size_of(call));
    return status;
}

static void *copy_text(const struct call *call) {
    if (block_of(call) || !call_begin(THREAD_IN_ALLOCATOR))
        return run(call);
    char *text = run(call);
    return finish_block(call, text, text ? strlen(text) + 1 : 0);
}

static void *give_back(const struct call *call) {
    if (call_passes_free(block_of(call)))
        return call_finish_passing_block(run(call));
    int error = *self_errno();
    if (!block_of(call) || !call_begin(THREAD_IN_LIBRARY))
        return run(call);
    call_write_free(block_of(call));
    run(call);
    call_finish(error);
    return NULL;
}

static void *resize(const struct call *call) {
    size_t size = size_of(call);
    if (!block_of(call))
        return take(call);
    if (!call_begin_taking(size, THREAD_IN_LIBRARY))
        return run(call);
    struct thread *thread = call_begin_resizing(block_of(call));
    void *block = run(call);
    finish_resizing(thread, block || !size || call->function->action == ACTION_RESIZE_OR_FREE,
                    block, size);
    return block;
}

static void *resize_into(const struct call *call) {
    void **place = block_of(call);
    if (!place || !*place)
        return take_into(call);
    if (!call_begin_taking(size_of(call), THREAD_IN_LIBRARY))
        return run(call);
    struct thread *thread = call_begin_resizing(*place);
    void *status = run(call);
    finish_resizing(thread, !has_failed(status), has_failed(status) ? NULL : *place, size_of(call));
    return status;
}

/* xallocx(block, size, extra, flags) gives the size that the block has afterwards. */
static void *resize_in_place(const struct call *call) {
    size_t size = size_of(call), extra = call->arguments[3];
    if (!call_begin_taking(size, THREAD_IN_LIBRARY))
        return run(call);
    struct thread *thread = call_begin_resizing(block_of(call));
    size_t usable = (size_t)run(call);
    bool fits = usable >= size;
    finish_resizing(thread, fits, fits ? block_of(call) : NULL,
                    fits && usable - size > extra ? size + extra : usable);
    return (void *)usable;
}

/* The twin that cannot throw goes first. Only if that fails does the new handler run, and the old
 * block's end is then written late. */
static void *resize_or_throw(const struct call *call) {
    struct call twin = *call;
    twin.real =
        (any_function *)allocator_hooks[call->function->count ? HOOK_mi_reallocn : HOOK_mi_realloc]
            .real;
    void *block = resize(&twin);
    if (block)
        return block;
    block = run(call);
    if (call_begin(THREAD_IN_LIBRARY)) {
        call_write_free(block_of(call));
        finish_block(call, block, size_of(call));
    }
    return block;
}

static void write_free(const void *block) {
    self_set_state(THREAD_IN_LIBRARY);
    call_write_free(block);
}

static void *destroy_heap(const struct call *call) {
    int error = *self_errno();
    if (!call_begin(THREAD_IN_ALLOCATOR))
        return run(call);
    heaps_each_address((void *)call->arguments[1], write_free);
    run(call);
    call_finish(error);
    return NULL;
}

static void *(*const actions[])(const struct call *) = {
    [ACTION_TAKE] = take,
    [ACTION_TAKE_OR_THROW] = take_or_throw,
    [ACTION_TAKE_INTO] = take_into,
    [ACTION_COPY_TEXT] = copy_text,
    [ACTION_GIVE_BACK] = give_back,
    [ACTION_RESIZE] = resize,
    [ACTION_RESIZE_OR_FREE] = resize,
    [ACTION_RESIZE_OR_THROW] = resize_or_throw,
    [ACTION_RESIZE_INTO] = resize_into,
    [ACTION_RESIZE_IN_PLACE] = resize_in_place,
    [ACTION_DESTROY_HEAP] = destroy_heap,
};

#define DEFINE_HOOK(name, ...)                                                                     \
    static void *hook_##name(size_t a, size_t b, size_t c, size_t d, size_t e, size_t f) {         \
        static const struct allocator_function function = {.action = __VA_ARGS__};                 \
        const struct call call = {                                                                 \
            &function, (any_function *)allocator_hooks[HOOK_##name].real, {0, a, b, c, d, e, f}};  \
        if (function.offset)                                                                       \
            heaps_note_offset(call.arguments[function.offset]);                                    \
        return actions[function.action](&call);                                                    \
    }
ALLOCATOR_FUNCTIONS(DEFINE_HOOK)

#define LIST_HOOK(function, ...) {.name = #function, .replacement = (void *)hook_##function},
struct allocator_hook allocator_hooks[ALLOCATOR_HOOKS] = {ALLOCATOR_FUNCTIONS(LIST_HOOK)};
