/* Walks native stacks. Safe in a signal handler.
 *
 * libunwind reads the unwind tables, once for each return address. On x86-64, what it finds is
 * kept as a rule that all threads apply without a lock. Its own fast walk, unw_backtrace(), would
 * not do: it gives no stack pointers to place interpreted frames by, is not safe in a handler, and
 * keeps the rules of libraries that have been unloaded. */
#pragma once

#include "tracer/system.h"

#include <ucontext.h>

struct native_frame {
    uintptr_t address; /* to return to; for an interrupted frame, its next instruction plus 1 */
    uintptr_t stack_pointer;
};

void unwind_start(void);

/* Fills `frames`, innermost first, and gives their number. */
size_t unwind(ucontext_t *context, bool interrupted, struct native_frame *frames, size_t most);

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
#define unwind_save_context(context) ((void)getcontext(context))
#endif

/* Whether the caller has been called by libunwind, during which all signals are blocked. */
extern THREAD_LOCAL volatile bool unwind_in_libunwind;

/* After code has been unloaded. */
void unwind_forget(void);

/* Keeps other threads out of libunwind. It is taken before the ring's lock, never after. */
bool unwind_lock(void);
void unwind_unlock(void);
