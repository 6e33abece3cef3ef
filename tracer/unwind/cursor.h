/* All the registers of one frame, and the step from it to its caller. Memory is read only where it
 * is known to be readable, so a wrong unwind table ends a stack and not the program. */
#pragma once

#include "tracer/unwind/cfi.h"

struct cursor {
    uintptr_t address;
    bool interrupted; /* the address is of the next instruction, and follows no call */
    bool is_foreign;  /* the stack is another thread's, and is read through peek() */
    uint64_t known;   /* a bit for each register */
    uintptr_t registers[MACHINE_REGISTERS];
    uintptr_t readable_start, readable_end;
};

/* Moves to the caller, whose address is 0 if there is none. False, with the frame unchanged, if
 * that needs a register that is not known or memory that cannot be read. */
bool cursor_step(struct cursor *cursor, const struct cfi_row *row);

/* The same for code without a table, such as a JIT compiler's, if it keeps a frame pointer. */
bool cursor_guess(struct cursor *cursor);
