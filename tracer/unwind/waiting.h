/* Walks the stack of another thread, which waits in the kernel. Only its stack pointer and its next
 * instruction are known. It reads through peek(), since the thread may wake meanwhile. */
#pragma once

#include "tracer/unwind/unwind.h"

void unwind_waiting(struct native_stack *stack, uintptr_t stack_pointer, uintptr_t address);
