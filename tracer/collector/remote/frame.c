#include "tracer/collector/remote/frame.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <signal.h>
#include <ucontext.h>

/* Places in what XSAVE writes. */
enum { DESCRIPTION_AT = 464, FEATURES_AT = 512, FIXED_BYTES = 576, VECTOR_ALIGNMENT = 64 };
enum { FIXED_FEATURES = 3, XSAVE_LEAF = 0xd };

/* The kernel's struct _fpx_sw_bytes, and the word that follows the vectors. */
struct description {
    uint32_t magic, bytes_with_end;
    uint64_t features;
    uint32_t bytes, padding[7];
};
enum { DESCRIPTION_MAGIC = 0x46505853, END_MAGIC = 0x46505845 };

bool frame_is_restarting(const struct user_regs_struct *registers) {
    int64_t error = -(int64_t)registers->rax;
    return (int64_t)registers->orig_rax >= 0 &&
           (error == FRAME_RESTART || error == FRAME_RESTART_ALWAYS ||
            error == FRAME_RESTART_UNLESS_HANDLED || error == FRAME_RESTART_WITH_TIME_LEFT);
}

/* Only as far as the features in use: the kernel refuses more than the thread is allowed. */
static uint32_t bytes_for(uint64_t features) {
    uint32_t bytes = FIXED_BYTES, size, offset, unused[2];
    for (unsigned bit = 2; bit < 64; bit++)
        if (features >> bit & 1 &&
            __get_cpuid_count(XSAVE_LEAF, bit, &size, &offset, &unused[0], &unused[1]))
            bytes = MAX(bytes, offset + size);
    return bytes;
}

static uint64_t write_vectors(const struct space *space, uint64_t top,
                              const struct frame_state *state) {
    const uint32_t end = END_MAGIC;
    struct description description = {.magic = DESCRIPTION_MAGIC};
    memcpy(&description.features, state->vectors + FEATURES_AT, sizeof description.features);
    description.features |= FIXED_FEATURES;
    description.bytes = bytes_for(description.features);
    description.bytes_with_end = description.bytes + sizeof end;
    uint64_t start = (top - description.bytes_with_end) & -(uint64_t)VECTOR_ALIGNMENT;
    bool is_written =
        description.bytes <= state->vector_bytes &&
        space_write(space, start, state->vectors, description.bytes) &&
        space_write(space, start + DESCRIPTION_AT, &description, sizeof description) &&
        space_write(space, start + description.bytes, &end, sizeof end);
    return is_written ? start : 0;
}

uint64_t frame_write(const struct space *space, uint64_t top, const struct frame_state *state) {
    /* rt_sigreturn() passes over an alternate stack with such flags, and keeps the thread's. */
    enum { INVALID_STACK_FLAGS = SS_ONSTACK | SS_DISABLE, SYSTEM_CALL_BYTES = 2 };
    struct user_regs_struct at = state->registers;
    if (frame_is_restarting(&at)) {
        at.rax = at.orig_rax;
        at.rip -= SYSTEM_CALL_BYTES;
    }
    uint64_t vectors = write_vectors(space, top, state);
    const uint64_t registers[NGREG] = {[REG_R8] = at.r8,
                                       [REG_R9] = at.r9,
                                       [REG_R10] = at.r10,
                                       [REG_R11] = at.r11,
                                       [REG_R12] = at.r12,
                                       [REG_R13] = at.r13,
                                       [REG_R14] = at.r14,
                                       [REG_R15] = at.r15,
                                       [REG_RDI] = at.rdi,
                                       [REG_RSI] = at.rsi,
                                       [REG_RBP] = at.rbp,
                                       [REG_RBX] = at.rbx,
                                       [REG_RDX] = at.rdx,
                                       [REG_RAX] = at.rax,
                                       [REG_RCX] = at.rcx,
                                       [REG_RSP] = at.rsp,
                                       [REG_RIP] = at.rip,
                                       [REG_EFL] = at.eflags,
                                       [REG_CSGSFS] = at.cs | at.ss << 48};
    ucontext_t context = {.uc_stack.ss_flags = INVALID_STACK_FLAGS,
                          .uc_mcontext.fpregs = (void *)vectors};
    memcpy(context.uc_mcontext.gregs, registers, sizeof registers);
    memcpy(&context.uc_sigmask, &state->mask, sizeof state->mask);
    uint64_t start = (vectors - sizeof context) & -(uint64_t)VECTOR_ALIGNMENT;
    return vectors && space_write(space, start, &context, sizeof context) ? start : 0;
}
#endif
