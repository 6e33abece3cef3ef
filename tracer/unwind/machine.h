/* The processor's registers, by their DWARF numbers. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
enum { MACHINE_FRAME_POINTER = 6, MACHINE_STACK_POINTER = 7, MACHINE_REGISTERS = 17 };

/* Fills `registers`, and gives the address of the next instruction. */
static inline uintptr_t machine_read(const ucontext_t *context, uintptr_t *registers) {
    static const uint8_t slots[MACHINE_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < MACHINE_REGISTERS; i++)
        registers[i] = (uintptr_t)context->uc_mcontext.gregs[slots[i]];
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

static inline uintptr_t machine_code_address(uintptr_t return_address) {
    return return_address;
}
#elif defined(__aarch64__)
enum { MACHINE_FRAME_POINTER = 29, MACHINE_STACK_POINTER = 31, MACHINE_REGISTERS = 32 };

static inline uintptr_t machine_read(const ucontext_t *context, uintptr_t *registers) {
    for (size_t i = 0; i < MACHINE_STACK_POINTER; i++)
        registers[i] = context->uc_mcontext.regs[i];
    registers[MACHINE_STACK_POINTER] = context->uc_mcontext.sp;
    return context->uc_mcontext.pc;
}

/* Without the signature that pointer authentication puts in the high bits. */
static inline uintptr_t machine_code_address(uintptr_t return_address) {
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri */
    return link;
}
#else
#error "the recorder needs x86-64 or AArch64; `make build/tracekit` builds the rest"
#endif
