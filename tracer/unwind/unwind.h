/* Walks native stacks. It takes no lock, memory or descriptor, so it is safe in a signal handler
 * and across fork(). On x86-64, the unwind table is read once for each return address, and kept as
 * a rule.
 *
 * No library can do this inside another's process: libunwind keeps a pipe and takes locks, libdw
 * allocates, and libgcc reads memory unchecked and locks against its own calls to malloc(). */
#pragma once

#include "tracer/system.h"

#include <ucontext.h>

struct native_frame {
    uintptr_t address; /* to return to; for an interrupted frame, its next instruction plus 1 */
    uintptr_t stack_pointer;
    /* If its caller is found through its frame pointer: that, and where it was saved; or 0. */
    uintptr_t frame_pointer, saved_at;
};

enum { UNWIND_MOST_FRAMES = 1 << 13 };

/* A thread's next stack mostly has the same outer frames. Checking those is several times cheaper
 * than finding them, since no load waits for another. */
struct native_stack {
    size_t count;
    size_t unchanged; /* so many frames are as they were after the last walk */
    size_t checkable; /* so many were all passed by rules */
    struct native_frame frames[UNWIND_MOST_FRAMES]; /* outermost first */
    struct native_frame found[UNWIND_MOST_FRAMES];  /* innermost first, during a walk */
};

void unwind(struct native_stack *stack, ucontext_t *context, bool interrupted);

/* Notes the caller's registers; it must not return before they are used. */
#ifdef __x86_64__
static ALWAYS_INLINE void unwind_save_context(ucontext_t *context) {
    greg_t *saved = context->uc_mcontext.gregs;
    __asm__ volatile("movq %%rsp, %0; movq %%rbp, %1; movq %%rbx, %2; movq %%r12, %3\n"
                     "movq %%r13, %4; movq %%r14, %5; movq %%r15, %6\n"
                     "leaq 0(%%rip), %%rax; movq %%rax, %7"
                     : "=m"(saved[REG_RSP]), "=m"(saved[REG_RBP]), "=m"(saved[REG_RBX]),
                       "=m"(saved[REG_R12]), "=m"(saved[REG_R13]), "=m"(saved[REG_R14]),
                       "=m"(saved[REG_R15]), "=m"(saved[REG_RIP])
                     :
                     : "rax");
}
#else
static ALWAYS_INLINE void unwind_save_context(ucontext_t *context) {
    mcontext_t *saved = &context->uc_mcontext;
    __asm__ volatile("mov %0, sp; mov %1, x29; mov %2, x30; adr %3, ."
                     : "=&r"(saved->sp), "=&r"(saved->regs[29]), "=&r"(saved->regs[30]),
                       "=r"(saved->pc));
}
#endif
