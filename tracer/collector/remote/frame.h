/* A thread's state on x86-64, and the frame from which rt_sigreturn() would restore it. */
#pragma once

#include "tracer/collector/remote/space.h"

#ifdef __x86_64__
#include <sys/user.h>

/* The kernel's own results for a system call that is to go on, which programs never see. */
enum {
    FRAME_RESTART = 512,
    FRAME_RESTART_ALWAYS = 513,
    FRAME_RESTART_UNLESS_HANDLED = 514,
    FRAME_RESTART_WITH_TIME_LEFT = 516,
};

struct frame_state {
    struct user_regs_struct registers;
    uint64_t mask;
    size_t vector_bytes;
    uint8_t vectors[32 << 10]; /* as XSAVE writes them */
};

bool frame_is_restarting(const struct user_regs_struct *registers);

/* Writes it below `top`. Gives the stack pointer for rt_sigreturn(), which also suits a call; or 0.
 */
uint64_t frame_write(const struct space *space, uint64_t top, const struct frame_state *state);
#endif
