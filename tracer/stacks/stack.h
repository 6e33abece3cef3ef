/* A thread's whole stack at one moment: native frames, with the interpreted ones among them. */
#pragma once

#include "tracer/stacks/shadow.h"
#include "tracer/unwind/unwind.h"

enum { STACK_MOST_NATIVE = 1 << 13, STACK_MOST_STEPS = STACK_MOST_NATIVE + SHADOW_MOST_CALLS + 2 };

/* A native frame has only an address. All zeros stand for frames that were left out. */
struct step {
    uintptr_t address;
    tracekit_code code;
    uint32_t line;
};

static ALWAYS_INLINE bool steps_equal(struct step a, struct step b) {
    return a.address == b.address && a.code == b.code && a.line == b.line;
}

struct stack {
    size_t depth;
    /* So many steps are as they were last time, and still have their nodes. */
    size_t known;
    unsigned tree_version; /* of those nodes */
    ucontext_t context;
    struct {
        struct step step;
        uint32_t node;
    } path[STACK_MOST_STEPS]; /* outermost first */
    struct native_frame native[STACK_MOST_NATIVE];
    struct shadow shadow;
};

/* Fills the path, leaving out the library's own frames. Safe in a signal handler. */
void stack_take(struct stack *stack, ucontext_t *context, bool interrupted);

static ALWAYS_INLINE void stack_take_here(struct stack *stack) {
    unwind_save_context(&stack->context);
    stack_take(stack, &stack->context, false);
    __asm__ volatile(""); /* a tail call would end the frame that the context describes */
}
