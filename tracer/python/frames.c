#include "tracer/python/frames.h"

#include "tracer/process.h"
#include "tracer/stacks/tree.h"

/* Runaway recursion would otherwise cost each allocation a walk of the greatest length. */
static ALWAYS_INLINE size_t most_frames(const void *thread_state) {
    enum { FRAMES_WHEN_CUT = 128 };
    const struct python_layout *layout = &python.layout;
    int depth = PYTHON_FIELD(int, thread_state, layout->thread_depth);
    if (layout->thread_depth_left)
        depth -= PYTHON_FIELD(int, thread_state, layout->thread_depth_left);
    return depth > PYTHON_MOST_FRAMES ? FRAMES_WHEN_CUT : PYTHON_MOST_FRAMES;
}

/* An index has four bytes, and what follows it goes unused. */
static ALWAYS_INLINE struct python_position position_of(const struct python_layout *layout,
                                                        const void *frame) {
    return (struct python_position){
        (const void *)(PYTHON_FIELD(uintptr_t, frame, layout->frame_code) & ~PYTHON_CODE_TAG_BITS),
        PYTHON_FIELD(uintptr_t, frame, layout->frame_instruction)};
}

static ALWAYS_INLINE uint16_t *hint_of(struct python_frames *frames, const void *frame) {
    return &frames->hints[(uintptr_t)frame / 32 % PYTHON_HINTS];
}

/* `link` is known to be on the stack. Gives the innermost one from there whose caller has changed,
 * or NULL; and in *moved the outermost that is at another instruction. */
static ALWAYS_INLINE struct python_link *
find_change(struct python_link *path, struct python_link *link, struct python_link **moved) {
    const struct python_layout *layout = &python.layout;
    for (*moved = link + 1;; link--) {
        struct python_position now = position_of(layout, link->frame);
        if (now.instruction != link->position.instruction || now.code != link->position.code)
            *moved = link;
        const void *caller = PYTHON_FIELD(void *, link->frame, layout->frame_previous);
        if (link == path)
            return caller ? link : NULL;
        if (caller != link[-1].frame)
            return link;
    }
}

uint32_t python_frames_node(struct python_frames *frames) {
    const void *thread_state = python.gil_holder();
    const void *frame = thread_state ? python_innermost_frame(thread_state) : NULL;
    unsigned version =
        tree_version() + atomic_load_explicit(&python_lines_version, memory_order_relaxed);
    struct python_link *path = frames->path, *end = path, *moved = path;
    size_t known = version == frames->version ? frames->known : 0, count = 0;
    size_t most = frame ? most_frames(thread_state) : 0;
    for (; frame && count < most;
         frame = PYTHON_FIELD(void *, frame, python.layout.frame_previous)) {
        size_t hint = *hint_of(frames, frame);
        if (hint < known && path[hint].frame == frame && hint + count < most) {
            struct python_link *change = find_change(path, path + hint, &moved);
            if (!change) {
                end = path + hint + 1;
                break;
            }
            known = (size_t)(change - path);
            moved = path;
        }
        frames->found[count++] = frame;
    }
    bool is_cut = frame && end == path;
    for (; count; end++) {
        end->frame = frames->found[--count];
        *hint_of(frames, end->frame) = (uint16_t)(end - path);
    }
    uint32_t node = moved > path ? moved[-1].node : is_cut ? tree_child(0, (struct step){0}) : 0;
    for (; moved < end; moved++) {
        moved->position = position_of(&python.layout, moved->frame);
        struct step step = python_is_loops_own(&python.layout, moved->frame)
                               ? (struct step){0}
                               : python_step(moved->position);
        moved->node = node = step.code ? tree_child(node, step) : node;
    }
    frames->known = is_cut ? 0 : (size_t)(end - path);
    frames->version = version;
    return node;
}

/* Whether the frame that comes after those of this loop is run by an earlier one. */
static bool is_past_loop(const void *loop, const void *frame) {
    const void *earlier = PYTHON_FIELD(void *, loop, python.layout.loop_previous);
    return earlier && PYTHON_FIELD(void *, earlier, python.layout.loop_frame) == frame;
}

struct hosted_frames python_frames_hosted(struct python_frames *frames) {
    const struct python_layout layout = python.layout;
    const void *thread_state =
        python_is(PYTHON_RUNNING) && !python.is_finalizing() ? python.this_thread() : NULL;
    const void *frame = thread_state ? python_innermost_frame(thread_state) : NULL;
    const void *loop = layout.frame_owner || !frame
                           ? NULL
                           : PYTHON_FIELD(void *, thread_state, layout.thread_loop);
    struct hosted_frame *hosted = frames->hosted;
    size_t count = 0, placed = 0;
    for (size_t left = frame ? most_frames(thread_state) : 0; frame && left; left--) {
        while (loop && layout.loop_frame && is_past_loop(loop, frame))
            loop = PYTHON_FIELD(void *, loop, layout.loop_previous);
        const void *host = loop;
        if (python_is_loops_own(&layout, frame)) {
            host = frame;
        } else {
            hosted[count].step = python_step(position_of(&layout, frame));
            count += hosted[count].step.code != 0;
        }
        for (; host && placed < count; placed++)
            hosted[placed].host = (uintptr_t)host;
        if (loop && !layout.loop_frame) /* in 3.10 each frame has a loop */
            loop = PYTHON_FIELD(void *, loop, layout.loop_previous);
        frame = PYTHON_FIELD(void *, frame, layout.frame_previous);
    }
    return python_frames_finish(frames, count, placed, frame != NULL);
}

struct hosted_frames python_frames_finish(struct python_frames *frames, size_t count, size_t placed,
                                          bool is_cut) {
    struct hosted_frame *hosted = frames->hosted;
    if (is_cut)
        hosted[count++].step = (struct step){0};
    for (; placed < count; placed++)
        hosted[placed].host = UINTPTR_MAX;
    struct hosted_frames result = {.items = hosted, .count = count};
    if (!process.is_all_native && (count || python.is_program)) {
        result.machinery[0] = python.interpreter;
        result.machinery[1] = python.program;
        result.machinery[2] = python.c_library;
    }
    return result;
}
