#include "tracer/unwind/unwind.h"

#include "tracer/unwind/bounds.h"
#include "tracer/unwind/cursor.h"
#include "tracer/unwind/loader.h"
#include "tracer/unwind/rules.h"

/* Rules follow three registers. The cursor, which has them all, trails the walk, and catches up
 * only for a frame that needs another. */
struct walk {
    const ucontext_t *context; /* NULL once the cursor has been filled from it */
    bool interrupted;          /* the frame that the walk is at */
    size_t cursor_depth;
    struct cursor cursor;
};

static struct registers registers_of(const struct cursor *cursor) {
    bool has_frame_pointer = cursor->known >> MACHINE_FRAME_POINTER & 1;
    return (struct registers){cursor->address, cursor->registers[MACHINE_STACK_POINTER],
                              has_frame_pointer ? cursor->registers[MACHINE_FRAME_POINTER] : 0, 0};
}

static void open_cursor(struct walk *walk, bool interrupted) {
    walk->cursor = (struct cursor){.interrupted = interrupted,
                                   .known = (UINT64_C(1) << MACHINE_REGISTERS) - 1};
    walk->cursor.address = machine_read(walk->context, walk->cursor.registers);
    walk->context = NULL;
}

static bool step(struct cursor *cursor) {
    /* A call may be its function's last instruction. */
    uintptr_t inside = cursor->address - !cursor->interrupted;
    const uint8_t *index = loader_unwind_index(inside);
    struct cfi_row row;
    if (!index || !cfi_find(index, inside, &row))
        return cursor_guess(cursor);
#ifdef __x86_64__
    if (!cursor->interrupted)
        rules_learn(cursor->address, &row);
#endif
    return cursor_step(cursor, &row);
}

static bool step_from_registers(struct walk *walk, struct registers *at) {
    struct cursor cursor = {.address = at->address,
                            .interrupted = walk->interrupted,
                            .known = UINT64_C(1) << MACHINE_STACK_POINTER |
                                     UINT64_C(1) << MACHINE_FRAME_POINTER,
                            .registers = {[MACHINE_STACK_POINTER] = at->stack_pointer,
                                          [MACHINE_FRAME_POINTER] = at->frame_pointer}};
    if (!step(&cursor))
        return false;
    walk->interrupted = cursor.interrupted;
    *at = registers_of(&cursor);
    return true;
}

static bool step_cursor_to(struct walk *walk, size_t depth, struct registers *at) {
    if (walk->context)
        open_cursor(walk, false);
    for (; walk->cursor_depth < depth; walk->cursor_depth++)
        if (!walk->cursor.address || !step(&walk->cursor))
            return false;
    walk->interrupted = walk->cursor.interrupted;
    *at = registers_of(&walk->cursor);
    return true;
}

/* Moves from a frame that no rule served to its caller, which is at `depth`. */
static NOINLINE bool step_slowly(struct walk *walk, size_t depth, struct registers *at) {
    struct registers callee = *at;
    bool cursor_is_here = walk->cursor_depth + 1 == depth;
    return ((!cursor_is_here && step_from_registers(walk, at)) ||
            step_cursor_to(walk, depth, at)) &&
           (at->address != callee.address || at->stack_pointer != callee.stack_pointer);
}

static ALWAYS_INLINE struct registers first_frame(struct walk *walk) {
#ifdef __x86_64__
    const greg_t *saved = walk->context->uc_mcontext.gregs;
    if (!walk->interrupted)
        return (struct registers){saved[REG_RIP], saved[REG_RSP], saved[REG_RBP], 0};
#endif
    open_cursor(walk, walk->interrupted);
    return registers_of(&walk->cursor);
}

/* `last` is the last walk's frame at the same place as `at`. Gives the innermost frame from there
 * outwards that would now be found differently, or NULL. */
static ALWAYS_INLINE struct native_frame *
find_change(struct native_frame *frames, struct native_frame *last, struct registers at) {
    for (struct native_frame *frame = last;; frame--) {
        if (frame->frame_pointer) {
            bool is_in_register = frame->saved_at < at.stack_pointer;
            if (frame->frame_pointer !=
                (is_in_register ? at.frame_pointer : *(const uintptr_t *)frame->saved_at))
                return frame;
            frame->saved_at = is_in_register ? at.saved_at : frame->saved_at;
        }
        if (frame == frames)
            return NULL;
        if (((const uintptr_t *)frame[-1].stack_pointer)[-1] != frame[-1].address)
            return frame - 1;
    }
}

NOINLINE void unwind(struct native_stack *stack, ucontext_t *context, bool interrupted) {
    struct walk walk; /* too large to zero each time */
    walk.context = context;
    walk.interrupted = interrupted;
    walk.cursor_depth = 0;
    struct registers at = first_frame(&walk);
    uintptr_t limit = bounds_readable_end(at.stack_pointer);
    struct native_frame *frames = stack->frames, *candidates = frames + stack->checkable;
    size_t count = 0, unchanged = 0, unruled = 0;
    while (at.address && count < UNWIND_MOST_FRAMES) {
        while (candidates > frames && candidates[-1].stack_pointer < at.stack_pointer)
            candidates--;
        if (candidates > frames && candidates[-1].stack_pointer == at.stack_pointer &&
            candidates[-1].address == at.address && !interrupted &&
            frames->stack_pointer <= limit &&
            (size_t)(candidates - frames) + count < UNWIND_MOST_FRAMES) {
            struct native_frame *change = find_change(frames, candidates - 1, at);
            if (!change) {
                unchanged = (size_t)(candidates - frames);
                break;
            }
            candidates = change;
        }
        uint64_t rule = interrupted ? RULE_NONE : rules_find(at.address);
        stack->found[count++] = (struct native_frame){
            at.address + interrupted, at.stack_pointer,
            rules_kind(rule) == RULE_FRAME_POINTER ? at.frame_pointer : 0, at.saved_at};
        if (rules_apply(rule, &at, limit))
            continue;
        unruled = count;
        struct registers caller = at; /* so that `at` can stay in registers */
        if (!step_slowly(&walk, count, &caller))
            break;
        at = caller;
        interrupted = walk.interrupted;
        limit = bounds_readable_end(at.stack_pointer);
    }
    for (size_t i = 0; i < count; i++)
        frames[unchanged + i] = stack->found[count - 1 - i];
    stack->count = unchanged + count;
    stack->unchanged = unchanged;
    stack->checkable = count == UNWIND_MOST_FRAMES ? 0 : stack->count - unruled;
}
