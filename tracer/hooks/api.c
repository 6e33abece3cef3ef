/* The functions that a program calls through tracekit.h. */
#include "tracer/join.h"
#include "tracer/stacks/codes.h"

int tracekit_v1_recording(void) {
    return join_is_recorded();
}

void tracekit_v1_pause(void) {
    process.lacks_blocks = true;
    process.pauses++;
}

void tracekit_v1_resume(void) {
    unsigned pauses = process.pauses;
    while (pauses && !atomic_compare_exchange_weak(&process.pauses, &pauses, pauses - 1))
        continue;
}

tracekit_code tracekit_v1_register(const char *name, const char *file, uint32_t line) {
    if (self.busy || !join_is_recorded())
        return 0;
    int saved = errno;
    tracekit_code code = 0;
    self_set_busy(true);
    if (ring_lock()) {
        code = codes_intern(name ? name : "", file ? file : "", line, TRACE_CODE);
        ring_unlock();
    }
    self_set_busy(false);
    errno = saved;
    return code;
}

void tracekit_v1_label(const char *key, const char *value) {
    if (self.busy || !key || !*key || !join_is_recorded())
        return;
    int saved = errno;
    self_set_busy(true);
    if (thread_get() && ring_lock()) {
        labels_set(&thread_current->labels, key, value ? value : "");
        ring_unlock();
    }
    self_set_busy(false);
    errno = saved;
}

static struct shadow *own_shadow(void) {
    return thread_current ? &thread_current->stack.shadow : NULL;
}

void tracekit_v1_enter(tracekit_frame *frame, tracekit_code code, const void *return_address) {
    if (UNLIKELY(!thread_current) && !self.busy && join_is_recorded()) {
        int saved = errno;
        self_set_busy(true);
        thread_get();
        self_set_busy(false);
        errno = saved;
    }
    struct shadow_call call = {.entered_at = (uintptr_t)__builtin_return_address(0),
                               .returns_to = (uintptr_t)return_address,
                               .code = code};
    shadow_enter(own_shadow(), frame, call, (uintptr_t)__builtin_frame_address(0));
}

void tracekit_v1_leave(tracekit_frame *frame) {
    shadow_leave(own_shadow(), frame);
}

void tracekit_v1_push(tracekit_frame *frame, tracekit_code code) {
    shadow_push(own_shadow(), frame, code);
}

void tracekit_v1_pop(tracekit_frame *frame) {
    shadow_pop(own_shadow(), frame);
}

void tracekit_v1_line(tracekit_frame *frame, uint32_t line) {
    shadow_line(own_shadow(), frame, line);
}
