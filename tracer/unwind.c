#include "tracer/unwind.h"

#include "tracer/images.h"
#include "tracer/ring.h"
#include "tracer/rules.h"

#define UNW_LOCAL_ONLY
#include <fcntl.h>
#include <libunwind.h>
#include <sys/resource.h>

static struct lock lock;
static THREAD_LOCAL volatile bool in_libunwind;

/* libunwind's cursor trails the walk, and catches up only where there is no rule. */
struct walk {
    ucontext_t *context;
    bool interrupted, has_cursor;
    bool guessing; /* a frame had no unwind table, so nothing beyond it can be read unchecked */
    bool exact;    /* the cursor's frame was interrupted, and is not at a call */
    int cancel_state;
    size_t cursor_depth;
    unw_cursor_t cursor;
};

bool unwind_lock(void) {
    return lock_take(&lock);
}

void unwind_unlock(void) {
    lock_release(&lock);
}

void unwind_start(void) {
    in_libunwind = true;
    unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_GLOBAL); /* which initialises it */
    in_libunwind = false;
}

void unwind_forget(void) {
    if (!unwind_lock())
        return;
    unw_flush_cache(unw_local_addr_space, 0, 0);
    rules_clear();
    unwind_unlock();
}

/* The loader's version takes a lock that the interrupted code may be in the middle of taking.
 * libunwind is looking for one address, which is the first member of its `data`. */
EXPORT int dl_iterate_phdr(int (*callback)(struct dl_phdr_info *, size_t, void *), void *data) {
    if (!in_libunwind)
        return NEXT(dl_iterate_phdr)(callback, data);
    struct dl_phdr_info image;
    return images_find(*(const unw_word_t *)data, &image)
               ? callback(&image, offsetof(struct dl_phdr_info, dlpi_adds), data)
               : 0;
}

/* libunwind tests addresses by writing them to a pipe. As descriptors 3 and 4, its ends would soon
 * be replaced by a program that assumes those are free, and the writes would go to its files. */
EXPORT int pipe2(int pipedes[2], int flags) {
    enum { HIGHEST = 1024, ROOM = 8 };
    int result = NEXT(pipe2)(pipedes, flags);
    struct rlimit limit;
    if (result != 0 || !in_libunwind || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return result;
    int least = (limit.rlim_cur < HIGHEST ? (int)limit.rlim_cur : HIGHEST) - ROOM;
    for (int i = 0; i < 2; i++) {
        int moved = fcntl(pipedes[i], F_DUPFD_CLOEXEC, least);
        if (moved >= 0) {
            close(pipedes[i]);
            pipedes[i] = moved;
        }
    }
    return 0;
}

static bool open_cursor(struct walk *walk) {
    if (!unwind_lock())
        return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &walk->cancel_state);
    in_libunwind = walk->has_cursor = true;
    walk->exact = walk->interrupted;
    walk->cursor_depth = 0;
    return unw_init_local2(&walk->cursor, (unw_context_t *)walk->context,
                           walk->interrupted ? UNW_INIT_SIGNAL_FRAME : 0) == 0;
}

static void close_cursor(const struct walk *walk) {
    in_libunwind = false;
    unwind_unlock();
    pthread_setcancelstate(walk->cancel_state, NULL);
}

static struct registers read_cursor(struct walk *walk) {
    unw_word_t address = 0, stack_pointer = 0, frame_pointer = 0;
    unw_get_reg(&walk->cursor, UNW_REG_IP, &address);
    unw_get_reg(&walk->cursor, UNW_REG_SP, &stack_pointer);
#ifdef __x86_64__
    unw_get_reg(&walk->cursor, UNW_X86_64_RBP, &frame_pointer);
#endif
    return (struct registers){address, stack_pointer, frame_pointer};
}

/* Where the last step found those two registers. */
static struct saved_at find_saved(struct walk *walk) {
    struct saved_at saved = {0};
#ifdef __x86_64__
    unw_save_loc_t place;
    if (unw_get_save_loc(&walk->cursor, UNW_X86_64_RIP, &place) == 0 &&
        place.type == UNW_SLT_MEMORY)
        saved.address = place.u.addr;
    if (unw_get_save_loc(&walk->cursor, UNW_X86_64_RBP, &place) == 0 &&
        place.type == UNW_SLT_MEMORY)
        saved.frame_pointer = place.u.addr;
#else
    (void)walk;
#endif
    return saved;
}

/* Moves the cursor to the caller, and learns the frame's rule if it is asked to. */
static bool step(struct walk *walk, bool learns) {
    struct registers callee = read_cursor(walk);
    unw_proc_info_t function;
    if (learns && (unw_get_proc_info(&walk->cursor, &function) != 0 ||
                   function.end_ip - function.start_ip <= 1))
        walk->guessing = true;
    learns = learns && !walk->exact;
    int result = unw_step(&walk->cursor);
    if (result == 0 && learns && images_find(callee.address, &(struct dl_phdr_info){0}))
        rules_learn_outermost(callee.address);
    if (result <= 0)
        return false;
    walk->cursor_depth++;
    walk->exact = unw_is_signal_frame(&walk->cursor) > 0;
    if (learns && !walk->guessing)
        rules_learn(callee, read_cursor(walk), find_saved(walk));
    return true;
}

/* Gives the registers of the frame at `depth`, or false if the stack ends before it. */
static __attribute__((noinline)) bool ask_libunwind(struct walk *walk, size_t depth,
                                                    struct registers *at) {
    if (!walk->has_cursor && !open_cursor(walk))
        return false;
    while (walk->cursor_depth < depth)
        if (!step(walk, walk->cursor_depth + 1 == depth))
            return false;
    *at = read_cursor(walk);
    return true;
}

size_t unwind(ucontext_t *context, bool interrupted, struct native_frame *frames, size_t most) {
    struct walk walk; /* the cursor is too large to zero each time */
    walk.context = context;
    walk.interrupted = interrupted;
    walk.has_cursor = walk.guessing = false;
    struct registers at = {0};
#ifdef __x86_64__
    const greg_t *saved = context->uc_mcontext.gregs;
    at = (struct registers){saved[REG_RIP], saved[REG_RSP], saved[REG_RBP]};
#else
    ask_libunwind(&walk, 0, &at);
#endif
    size_t count = 0;
    for (bool exact = interrupted; at.address && count < most;) {
        frames[count++] = (struct native_frame){at.address + exact, at.stack_pointer};
        if (!exact && !walk.guessing && rules_apply(&at))
            continue;
        struct registers caller;
        if (!ask_libunwind(&walk, count, &caller) ||
            (caller.address == at.address && caller.stack_pointer == at.stack_pointer))
            break;
        at = caller;
        exact = walk.exact;
    }
    if (walk.has_cursor)
        close_cursor(&walk);
    return count;
}
