#include "tracer/sampler/sampled_stack.h"

#include "tracer/peek.h"
#include "tracer/process.h"
#include "tracer/python/sampled.h"
#include "tracer/stacks/tree.h"

/* Outside any Python frame, the native ones are all that there is to show. */
struct sampled_stack sampled_stack_begin(struct thread *into, pthread_t handle) {
    struct sampled_stack sampled = {.is_whole = true};
    peek_begin();
    const void *thread_state = python_sampled_thread(handle);
    if (thread_state)
        sampled.is_whole = python_sampled_frames(&into->python, thread_state, &sampled.python);
    sampled.needs_native = process.is_all_native || !sampled.python.count;
    return sampled;
}

uint32_t sampled_stack_node(struct thread *into, const struct sampled_stack *sampled) {
    struct stack *stack = &into->stack;
    if (!sampled->needs_native)
        stack->native.count = stack->native.checkable = stack->composed = 0;
    stack_compose(stack, &sampled->python);
    return tree_node(stack);
}
