#include "tracer/unwind.h"

#include "tracer/bounds.h"
#include "tracer/images.h"
#include "tracer/ring.h"
#include "tracer/rules.h"

#define UNW_LOCAL_ONLY
#include <fcntl.h>
#include <libunwind.h>
#include <sys/resource.h>

static struct lock lock;
THREAD_LOCAL volatile bool unwind_in_libunwind;

/* libunwind's cursor trails the walk, and catches up only where there is no rule. */
struct walk {
    ucontext_t *context;
    bool entered;    /* libunwind is this thread's */
    bool has_cursor; /* if not, it is to start from `context` */
    bool guessed;    /* a frame had no unwind table, so nothing beyond it can be read unchecked */
    bool exact;      /* the cursor's frame was interrupted, and is not at a call */
    size_t cursor_depth;
    int cancel_state;
    sigset_t signal_mask;
    unw_cursor_t cursor;
    ucontext_t after_guess;
};

bool unwind_lock(void) {
    return lock_take(&lock);
}

void unwind_unlock(void) {
    lock_release(&lock);
}

static void enter_libunwind(sigset_t *signal_mask, int *cancel_state) {
    sigset_t all;
    sigfillset(&all);
    next.pthread_sigmask(SIG_SETMASK, &all, signal_mask);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, cancel_state);
    unwind_in_libunwind = true;
}

static void leave_libunwind(const sigset_t *signal_mask, int cancel_state) {
    unwind_in_libunwind = false;
    pthread_setcancelstate(cancel_state, NULL);
    next.pthread_sigmask(SIG_SETMASK, signal_mask, NULL);
}

void unwind_start(void) {
    sigset_t signal_mask;
    int cancel_state;
    enter_libunwind(&signal_mask, &cancel_state);
    unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_GLOBAL); /* which initialises it */
    leave_libunwind(&signal_mask, cancel_state);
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
    if (!unwind_in_libunwind)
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
    if (result != 0 || !unwind_in_libunwind || getrlimit(RLIMIT_NOFILE, &limit) != 0)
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
    if (!walk->entered && !unwind_lock())
        return false;
    if (!walk->entered)
        enter_libunwind(&walk->signal_mask, &walk->cancel_state);
    walk->entered = walk->has_cursor = true;
    return unw_init_local2(&walk->cursor, (unw_context_t *)walk->context,
                           walk->exact ? UNW_INIT_SIGNAL_FRAME : 0) == 0;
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

static bool has_table(struct walk *walk) {
    unw_proc_info_t function; /* without a table, it makes up a function of one byte */
    return unw_get_proc_info(&walk->cursor, &function) == 0 &&
           function.end_ip - function.start_ip > 1;
}

/* Moves the cursor to the caller. With `is_new`, it learns the rule of the frame that it leaves. */
static bool step(struct walk *walk, bool is_new) {
    struct registers callee = read_cursor(walk);
    bool learns = is_new && !walk->exact;
    if (is_new && !has_table(walk)) {
        walk->guessed = true;
        if (learns && images_find(callee.address, &(struct dl_phdr_info){0}))
            rules_learn_kind(callee.address, RULE_NO_TABLE);
        learns = false;
    }
    int result = unw_step(&walk->cursor);
    if (result == 0 && learns && !walk->guessed)
        rules_learn_kind(callee.address, RULE_OUTERMOST);
    if (result <= 0)
        return false;
    walk->cursor_depth++;
    walk->exact = unw_is_signal_frame(&walk->cursor) > 0;
    if (learns)
        rules_learn(callee, read_cursor(walk), find_saved(walk));
    return true;
}

/* Gives the registers of the frame at `depth`, or false if the stack ends before it. */
static bool ask_libunwind(struct walk *walk, size_t depth, struct registers *at) {
    if (!walk->has_cursor && !open_cursor(walk))
        return false;
    while (walk->cursor_depth < depth)
        if (!step(walk, walk->cursor_depth + 1 == depth))
            return false;
    *at = read_cursor(walk);
    return true;
}

#ifdef __x86_64__
/* Code without a table, such as a JIT compiler's, is passed by its frame pointer. libunwind would
 * do the same at many times the cost, so its cursor starts afresh on the other side. */
static bool guess(struct walk *walk, size_t depth, struct registers *at, uintptr_t limit) {
    if (at->frame_pointer % sizeof(uintptr_t) || !rules_apply(RULE_GUESS, at, limit))
        return false;
    greg_t *saved = walk->after_guess.uc_mcontext.gregs;
    memset(saved, 0, sizeof(gregset_t));
    saved[REG_RIP] = (greg_t)at->address;
    saved[REG_RSP] = (greg_t)at->stack_pointer;
    saved[REG_RBP] = (greg_t)at->frame_pointer;
    walk->context = &walk->after_guess;
    walk->cursor_depth = depth;
    walk->guessed = true;
    walk->has_cursor = walk->exact = false;
    return true;
}
#endif

/* Moves from a frame whose rule did not serve to its caller, which is at `depth`. */
static __attribute__((noinline)) bool step_slowly(struct walk *walk, size_t depth,
                                                  struct registers *at) {
    struct registers callee = *at;
#ifdef __x86_64__
    enum rule_kind kind = rules_kind(rules_find(at->address));
    uintptr_t limit = bounds_stack_top(at->stack_pointer);
    if (limit && (kind == RULE_NO_TABLE ||
                  (kind == RULE_NONE && !images_find(at->address, &(struct dl_phdr_info){0}))))
        return guess(walk, depth, at, limit);
#endif
    return ask_libunwind(walk, depth, at) &&
           (at->address != callee.address || at->stack_pointer != callee.stack_pointer);
}

/* On a stack of unknown extent, rules are trusted as far as the tables that they came from. */
static uintptr_t limit_of(const struct walk *walk, struct registers at) {
    uintptr_t top = bounds_stack_top(at.stack_pointer);
    return top || walk->guessed ? top : UINTPTR_MAX;
}

size_t unwind(ucontext_t *context, bool interrupted, struct native_frame *frames, size_t most) {
    struct walk walk; /* too large to zero each time */
    walk.context = context;
    walk.entered = walk.has_cursor = walk.guessed = false;
    walk.exact = interrupted;
    walk.cursor_depth = 0;
    struct registers at = {0};
#ifdef __x86_64__
    const greg_t *saved = context->uc_mcontext.gregs;
    at = (struct registers){saved[REG_RIP], saved[REG_RSP], saved[REG_RBP]};
#else
    ask_libunwind(&walk, 0, &at);
#endif
    size_t count = 0;
    uintptr_t limit = limit_of(&walk, at);
    for (bool exact = interrupted; at.address && count < most;) {
        frames[count++] = (struct native_frame){at.address + exact, at.stack_pointer};
        if (!exact && rules_apply(rules_find(at.address), &at, limit))
            continue;
        struct registers caller = at; /* so that `at` can stay in registers */
        if (!step_slowly(&walk, count, &caller))
            break;
        at = caller;
        exact = walk.exact;
        limit = limit_of(&walk, at);
    }
    if (walk.entered) {
        unwind_unlock();
        leave_libunwind(&walk.signal_mask, walk.cancel_state);
    }
    return count;
}
