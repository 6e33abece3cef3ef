/* A thread's whole stack at one moment: native frames, with the interpreted ones among them. */
#pragma once

#include "tracer/stacks/shadow.h"
#include "tracer/unwind/loader.h"
#include "tracer/unwind/unwind.h"

enum {
    STACK_MOST_HOSTED = (1 << 14) + 1,
    STACK_MOST_STEPS = UNWIND_MOST_FRAMES + SHADOW_MOST_CALLS + STACK_MOST_HOSTED + 2
};

/* A native frame has only an address, and a Python frame has none. All zeros stand for frames that
 * were left out. */
struct step {
    uintptr_t address;
    tracekit_code code;
    uint32_t line;
};

static ALWAYS_INLINE bool steps_equal(struct step a, struct step b) {
    return a.address == b.address && a.code == b.code && a.line == b.line;
}

/* An interpreted frame that takes the place of the native function that runs it. */
struct hosted_frame {
    struct step step;
    uintptr_t host; /* an address in that function's part of the stack */
};

struct hosted_frames {
    const struct hosted_frame *items; /* innermost first */
    size_t count;
    struct address_range
        machinery[3]; /* code that is left out unless the innermost of them calls it */
};

struct stack {
    size_t depth;
    bool is_composed; /* the path is that of the native frames */
    /* So many steps are as they were last time, and still have their nodes. */
    size_t known;
    unsigned tree_version; /* of those nodes */
    ucontext_t context;
    struct {
        struct step step;
        uint32_t node;
    } path[STACK_MOST_STEPS]; /* outermost first */
    struct native_stack native;
    /* How the path was composed, so that the next can begin where the stack differs. */
    size_t composed; /* so many native frames are as they were then */
    size_t hosted_count;
    struct hosted_frame hosted[STACK_MOST_HOSTED]; /* outermost first */
    struct {
        uint32_t depth, hosted_count;
    } after[UNWIND_MOST_FRAMES]; /* each native frame */
    struct shadow shadow;
};

/* Fills the native frames. Safe in a signal handler, as is the next. */
static ALWAYS_INLINE void stack_unwind(struct stack *stack, ucontext_t *context, bool interrupted) {
    unwind(&stack->native, context, interrupted);
    if (stack->composed > stack->native.unchanged)
        stack->composed = stack->native.unchanged;
    stack->is_composed = false;
}

/* Fills the path from those, leaving out the library's own. */
void stack_compose(struct stack *stack, const struct hosted_frames *hosted);

static ALWAYS_INLINE void stack_unwind_here(struct stack *stack) {
    unwind_save_context(&stack->context);
    stack_unwind(stack, &stack->context, false);
}
