/* The function and line of each instruction that stacks have had lately. */
#pragma once

#include "tracer/python/interpreter.h"
#include "tracer/stacks/stack.h"

/* Where a frame is, as the interpreter has it. */
struct python_position {
    const void *code;
    uintptr_t instruction;
};

enum { PYTHON_CACHED_LINES = 1 << 16 };

extern struct python_line {
    const void *_Atomic code;
    uint32_t index; /* of the instruction */
    tracekit_code function;
    uint32_t line;
} python_lines[PYTHON_CACHED_LINES];

/* Counts up whenever an address may have come to mean other code. */
extern atomic_uint python_lines_version;

/* A code object's instructions have neighbouring slots, so it can be forgotten in one sweep. */
static ALWAYS_INLINE struct python_line *python_line_slot(const void *code, size_t index) {
    return &python_lines[((uintptr_t)code / PYTHON_INSTRUCTION_BYTES + index) %
                         PYTHON_CACHED_LINES];
}

void python_line_fill(struct python_line *slot, const void *code, int32_t index);

static ALWAYS_INLINE int32_t python_index(struct python_position at) {
    uintptr_t start = (uintptr_t)at.code + python.layout.code_instructions;
    return (int32_t)(python.layout.code_instructions
                         ? (intptr_t)(at.instruction - start) / PYTHON_INSTRUCTION_BYTES
                         : (intptr_t)at.instruction);
}

/* Its code is 0 for a frame that is not to be shown. Needs the ring's lock. */
static ALWAYS_INLINE struct step python_step(struct python_position at) {
    int32_t index = python_index(at);
    struct python_line *slot = python_line_slot(at.code, (size_t)index + 1);
    if (UNLIKELY(atomic_load_explicit(&slot->code, memory_order_relaxed) != at.code ||
                 slot->index != (uint32_t)index))
        python_line_fill(slot, at.code, index);
    return (struct step){.code = slot->function, .line = slot->line};
}

/* From now on, code objects are forgotten as they die. */
void python_lines_watch(void);
void python_lines_unwatch(void);

/* In the child of a fork, where another thread may have left a slot half written; and for an
 * interpreter that has been started again. */
void python_lines_restart(void);
