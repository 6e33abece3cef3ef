#include "tracer/python/sampled.h"

#include "tracer/peek.h"
#include "tracer/python/sampled_lines.h"

enum { MOST_THREADS = 1 << 16 };

static const void *innermost_frame(const void *thread_state) {
    const struct python_layout *layout = &python.layout;
    return layout->thread_frame
               ? PEEK(void *, thread_state, layout->thread_frame)
               : PEEK(void *, PEEK(void *, thread_state, layout->thread_loop), layout->loop_frame);
}

static bool is_running(const void *thread_state, pthread_t handle) {
    return PEEK(pthread_t, thread_state, python.layout.thread_id) == handle &&
           innermost_frame(thread_state);
}

const void *python_sampled_thread(pthread_t handle) {
    if (!python_is_readable() || python.is_finalizing())
        return NULL;
    if (handle == pthread_self()) {
        const void *own = python.this_thread();
        return is_running(own, handle) ? own : NULL;
    }
    const void *interpreter = python.main_interpreter();
    const void *state = interpreter ? python.first_thread(interpreter) : NULL;
    for (size_t left = MOST_THREADS; state && left; left--) {
        if (is_running(state, handle))
            return state;
        state = PEEK(void *, state, PYTHON_THREAD_NEXT);
    }
    return NULL;
}

/* In 3.11, the loop that runs the frame: an earlier one, if the frame is where that one stands. */
static const void *loop_of(const void *frame, const void *loop) {
    const void *earlier = loop ? PEEK(void *, loop, python.layout.loop_previous) : NULL;
    return earlier && PEEK(void *, earlier, python.layout.loop_frame) == frame ? earlier : loop;
}

static bool is_loops_own(const void *frame) {
    return python.layout.frame_owner &&
           PEEK(uint8_t, frame, python.layout.frame_owner) >= PYTHON_FIRST_LOOP_OWNER;
}

static bool read_step(const void *frame, struct step *step) {
    uintptr_t code = PEEK(uintptr_t, frame, python.layout.frame_code) & ~PYTHON_CODE_TAG_BITS;
    return python_sampled_step(
        (struct python_position){(const void *)code,
                                 PEEK(uintptr_t, frame, python.layout.frame_instruction)},
        step);
}

bool python_sampled_frames(struct python_frames *frames, const void *thread_state,
                           struct hosted_frames *found) {
    const struct python_layout *layout = &python.layout;
    python_lines_watch();
    const void *frame = innermost_frame(thread_state), *passed = NULL;
    const void *loop = layout->frame_owner ? NULL : PEEK(void *, thread_state, layout->thread_loop);
    struct hosted_frame *hosted = frames->hosted;
    size_t count = 0, placed = 0;
    bool is_whole = true;
    for (size_t walked = 1; frame && frame != passed && walked <= PYTHON_MOST_FRAMES; walked++) {
        loop = layout->loop_frame ? loop_of(frame, loop) : loop;
        const void *host = loop;
        if (is_loops_own(frame))
            host = frame;
        else if (read_step(frame, &hosted[count].step))
            count += hosted[count].step.code != 0;
        else
            is_whole = false;
        for (; host && placed < count; placed++)
            hosted[placed].host = (uintptr_t)host;
        if (loop && !layout->loop_frame) /* in 3.10 each frame has a loop */
            loop = PEEK(void *, loop, layout->loop_previous);
        passed = walked & (walked - 1) ? passed : frame; /* a stale link may close a circle */
        frame = PEEK(void *, frame, layout->frame_previous);
    }
    *found = python_frames_finish(frames, count, placed, frame != NULL);
    return is_whole && (!frame || frame != passed);
}
