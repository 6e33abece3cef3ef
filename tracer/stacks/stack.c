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
    const struct native_frame *caller = host + 1;
    return (uintptr_t)call->frame < caller->stack_pointer && caller->address == call->returns_to &&
           call->frame->opaque == call->serial;
}

void stack_take(struct stack *stack, ucontext_t *context, bool interrupted) {
    size_t count = unwind(context, interrupted, stack->native, STACK_MOST_NATIVE);
    const struct shadow_call *call = stack->shadow.calls, *end = call + stack->shadow.count;
    stack->depth = 0;
    if (count == STACK_MOST_NATIVE)
        add(stack, (struct step){0});
    for (size_t i = count; i-- > 0;) {
        const struct native_frame *frame = &stack->native[i];
        if (!range_has(images_own_code, frame->address))
            add(stack, (struct step){.address = frame->address});
        for (; call < end && (uintptr_t)call->frame >= frame->stack_pointer; call++) {
            if (i + 1 == count || !is_running(call, frame))
                continue;
            if (call->code)
                add(stack, (struct step){call->entered_at, call->code, call->line});
            if (call == &stack->shadow.calls[SHADOW_MOST_CALLS - 1])
                add(stack, (struct step){0});
        }
    }
    if (stack->known > stack->depth)
        stack->known = stack->depth;
}
