/* Reads the calling thread's Python frames, which cannot change while it is in an allocator.
 *
 * Everything here needs the ring's lock. That also keeps the frames of a thread without the GIL
 * from being freed under it as the interpreter ends, since whoever frees them needs the lock too.
 */
#pragma once

#include "tracer/python/lines.h"

enum { PYTHON_MOST_FRAMES = STACK_MOST_HOSTED - 1 };

#define PYTHON_CODE_TAG_BITS                                                                       \
    ((uintptr_t)3) /* from 3.14 on, a reference has flags in its low bits */

enum { PYTHON_HINTS = 1 << 9 };

struct python_frames {
    /* The last stack of Python frames alone, outermost first. Most share all but their last few,
     * and checking a chain is faster than following it, since no load waits for another. */
    size_t known;
    unsigned version;
    uint16_t hints[PYTHON_HINTS]; /* by a frame's address: where in the path it may be */
    struct python_link {
        const void *frame;
        struct python_position position;
        uint32_t node;
    } path[PYTHON_MOST_FRAMES];
    const void *found[PYTHON_MOST_FRAMES]; /* innermost first, during a walk */
    struct hosted_frame hosted[STACK_MOST_HOSTED];
};

/* The node of those frames alone, or 0 if there are none. The caller must have the GIL. */
uint32_t python_frames_node(struct python_frames *frames);

/* The frames with their places on the native stack, for stack_compose(). */
struct hosted_frames python_frames_hosted(struct python_frames *frames);

/* Ends a walk that has found so many of `hosted`, and the places of the first few. */
struct hosted_frames python_frames_finish(struct python_frames *frames, size_t count, size_t placed,
                                          bool is_cut);

static ALWAYS_INLINE const void *python_innermost_frame(const void *thread_state) {
    const struct python_layout *layout = &python.layout;
    if (layout->thread_frame)
        return PYTHON_FIELD(void *, thread_state, layout->thread_frame);
    const void *loop = PYTHON_FIELD(void *, thread_state, layout->thread_loop);
    return PYTHON_FIELD(void *, loop, layout->loop_frame);
}

static ALWAYS_INLINE bool python_is_loops_own(const struct python_layout *layout,
                                              const void *frame) {
    return layout->frame_owner &&
           PYTHON_FIELD(uint8_t, frame, layout->frame_owner) >= PYTHON_FIRST_LOOP_OWNER;
}
