/* A thread's interpreted calls, as tracekit.h reports them. Only that thread and its signal handler
 * touch them. Some may be stale, after a longjmp(); stack.c tells which. */
#pragma once

#include "tracer/tracekit.h"

#include <stdbool.h>
#include <stddef.h>

enum { SHADOW_MOST_CALLS = 1 << 14 };

struct shadow_call {
    const tracekit_frame *frame; /* not to be read unless its function is known to be running */
    uint64_t serial;             /* what the frame holds while it is this call's */
    uintptr_t entered_at;        /* an address in the native function that runs the call */
    uintptr_t returns_to;        /* that function's return address */
    tracekit_code code;
    uint32_t line; /* 0 for the code's own */
};

struct shadow {
    size_t count;
    size_t unkept; /* pushes beyond the limit */
    uint64_t serial;
    struct shadow_call calls[SHADOW_MOST_CALLS];
};

/* As the functions of tracekit.h. The shadow is NULL for a thread that is not being recorded. */
void shadow_enter(struct shadow *shadow, tracekit_frame *frame, struct shadow_call call,
                  uintptr_t stack_end);
void shadow_leave(struct shadow *shadow, tracekit_frame *frame);
void shadow_push(struct shadow *shadow, tracekit_frame *frame, tracekit_code code);
void shadow_pop(struct shadow *shadow, tracekit_frame *frame);
void shadow_line(struct shadow *shadow, tracekit_frame *frame, uint32_t line);
