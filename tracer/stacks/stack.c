#include "tracer/stacks/stack.h"

#include "tracer/stacks/images.h"

static ALWAYS_INLINE void add(struct stack *stack, struct step step) {
    size_t at = stack->depth++;
    if (at < stack->known && !steps_equal(stack->path[at].step, step))
        stack->known = at;
    stack->path[at].step = step;
}

/* Whether the function that entered the call is the one running in `host`, and not a later one
 * that has come to use the same part of the stack. */
static bool is_running(const struct shadow_call *call, const struct native_frame *host) {
    const struct native_frame *caller = host - 1;
    return (uintptr_t)call->frame < caller->stack_pointer && caller->address == call->returns_to &&
           call->frame->opaque == call->serial;
}

static bool is_machinery(const struct hosted_frames *hosted, uintptr_t address) {
    return range_has(hosted->machinery[0], address) || range_has(hosted->machinery[1], address) ||
           range_has(hosted->machinery[2], address);
}

/* Keeps the hosted frames, and gives the number of native frames whose part of the path stands. */
static size_t find_resumption(struct stack *stack, const struct hosted_frames *hosted) {
    size_t count = hosted->count, same = 0, old_count = stack->hosted_count;
    const struct hosted_frame *end = hosted->items + count;
    while (same < count && same < old_count &&
           stack->hosted[same].host == end[-1 - (ptrdiff_t)same].host &&
           steps_equal(stack->hosted[same].step, end[-1 - (ptrdiff_t)same].step))
        same++;
    for (size_t i = same; i < count; i++)
        stack->hosted[i] = end[-1 - (ptrdiff_t)i];
    stack->hosted_count = count;
    size_t from = stack->shadow.count ? 0 : stack->composed;
    if (same == count && same == old_count)
        return from;
    if (same == count || same == old_count) /* what is machinery depends on whether more follow */
        same -= same > 0;
    if (!count || !old_count)
        return 0;
    while (from && (stack->after[from - 1].hosted_count > same ||
                    stack->native.frames[from - 1].stack_pointer <= stack->hosted[same].host))
        from--;
    return from;
}

void stack_compose(struct stack *stack, const struct hosted_frames *hosted) {
    size_t from = find_resumption(stack, hosted), count = hosted->count;
    size_t placed = from ? stack->after[from - 1].hosted_count : 0;
    const struct shadow_call *call = stack->shadow.calls, *end = call + stack->shadow.count;
    stack->depth = from ? stack->after[from - 1].depth : 0;
    if (stack->native.count == UNWIND_MOST_FRAMES)
        add(stack, (struct step){0});
    for (size_t i = from; i < stack->native.count; i++) {
        const struct native_frame *frame = &stack->native.frames[i];
        bool is_host = false;
        for (; placed < count && stack->hosted[placed].host >= frame->stack_pointer; placed++) {
            add(stack, stack->hosted[placed].step);
            is_host = i > 0;
        }
        if (!is_host && !range_has(images_own_code, frame->address) &&
            !((placed < count || !count) && is_machinery(hosted, frame->address)))
            add(stack, (struct step){.address = frame->address});
        for (; call < end && (uintptr_t)call->frame >= frame->stack_pointer; call++) {
            if (i == 0 || !is_running(call, frame))
                continue;
            if (call->code)
                add(stack, (struct step){call->entered_at, call->code, call->line});
            if (call == &stack->shadow.calls[SHADOW_MOST_CALLS - 1])
                add(stack, (struct step){0});
        }
        stack->after[i].depth = (uint32_t)stack->depth;
        stack->after[i].hosted_count = (uint32_t)placed;
    }
    while (placed < count) /* their loops are on another stack */
        add(stack, stack->hosted[placed++].step);
    if (stack->known > stack->depth)
        stack->known = stack->depth;
    stack->composed = stack->shadow.count ? 0 : stack->native.count;
    stack->is_composed = true;
}
