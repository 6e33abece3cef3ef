#include "tracer/stacks/shadow.h"

#include <stdatomic.h>

enum { NOT_KEPT = 0 }; /* in a frame, in place of a serial */

static void set_count(struct shadow *shadow, size_t count) {
    if (count < shadow->count)
        shadow->unkept = 0;
    atomic_signal_fence(memory_order_seq_cst);
    shadow->count = count;
    atomic_signal_fence(memory_order_seq_cst);
}

static bool add(struct shadow *shadow, struct shadow_call call) {
    if (shadow->count == SHADOW_MOST_CALLS)
        return false;
    shadow->calls[shadow->count] = call;
    set_count(shadow, shadow->count + 1);
    return true;
}

/* A call has ended if its frame is below the stack's end, or is the one being entered again; and
 * so have all after it. Frames of one native function come in any order, if it has inlined others,
 * so the search goes on through those nearby that share the new call's return address. */
static void drop_ended(struct shadow *shadow, const struct shadow_call *call, uintptr_t stack_end) {
    enum { SAME_FUNCTION_BYTES = 512 };
    for (size_t i = shadow->count; i-- > 0;) {
        const struct shadow_call *old = &shadow->calls[i];
        if ((uintptr_t)old->frame < stack_end || old->frame == call->frame)
            set_count(shadow, i);
        else if (old->frame > call->frame &&
                 (old->returns_to != call->returns_to ||
                  (uintptr_t)old->frame - (uintptr_t)call->frame > SAME_FUNCTION_BYTES))
            break;
    }
}

void shadow_enter(struct shadow *shadow, tracekit_frame *frame, struct shadow_call call,
                  uintptr_t stack_end) {
    frame->opaque = NOT_KEPT;
    if (!shadow)
        return;
    /* Spread over all the bits, so that what overwrites a dead frame is unlikely to equal it. */
    call.frame = frame;
    call.serial = ++shadow->serial * UINT64_C(0x9e3779b97f4a7c15);
    drop_ended(shadow, &call, stack_end);
    if (add(shadow, call))
        frame->opaque = call.serial;
}

/* The shadow, cut back to the frame's innermost call: the frame is in use, so what came after that
 * has ended. NULL if the frame has no call. */
static struct shadow *return_to(struct shadow *shadow, const tracekit_frame *frame) {
    if (!shadow || frame->opaque == NOT_KEPT)
        return NULL;
    for (size_t count = shadow->count; count > 0; count--) {
        if (shadow->calls[count - 1].serial == frame->opaque) {
            set_count(shadow, count);
            return shadow;
        }
    }
    return NULL;
}

void shadow_leave(struct shadow *shadow, tracekit_frame *frame) {
    shadow = return_to(shadow, frame);
    while (shadow && shadow->count && shadow->calls[shadow->count - 1].serial == frame->opaque)
        set_count(shadow, shadow->count - 1);
    frame->opaque = NOT_KEPT;
}

void shadow_push(struct shadow *shadow, tracekit_frame *frame, tracekit_code code) {
    shadow = return_to(shadow, frame);
    if (!shadow)
        return;
    struct shadow_call call = shadow->calls[shadow->count - 1];
    call.code = code;
    call.line = 0;
    if (!add(shadow, call))
        shadow->unkept++;
}

void shadow_pop(struct shadow *shadow, tracekit_frame *frame) {
    shadow = return_to(shadow, frame);
    if (shadow && shadow->unkept)
        shadow->unkept--;
    else if (shadow && shadow->count > 1 &&
             shadow->calls[shadow->count - 2].serial == frame->opaque)
        set_count(shadow, shadow->count - 1);
}

void shadow_line(struct shadow *shadow, tracekit_frame *frame, uint32_t line) {
    shadow = return_to(shadow, frame);
    if (shadow && !shadow->unkept)
        shadow->calls[shadow->count - 1].line = line;
}
