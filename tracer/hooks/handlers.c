#include "tracer/hooks/handlers.h"

#include "tracer/self.h"

#include <errno.h>
#include <sys/syscall.h>

typedef void info_handler(int, siginfo_t *, void *);

/* The program's, by signal. An entry counts only while the kernel has a wrapper, so a child of
 * vfork() that resets its signals changes nothing here. Which wrapper tells which table. */
static _Atomic sighandler_t plain_handlers[NSIG];
static info_handler *_Atomic info_handlers[NSIG];

static bool can_wait(int number) {
    return number != SIGSEGV && number != SIGBUS && number != SIGFPE && number != SIGILL &&
           number != SIGTRAP && number != SIGSYS && number != SIGABRT;
}

/* SA_RESETHAND has taken the wrapper away, though the program's handler is still to run. */
static void undo_reset(int number, info_handler *wrapper) {
    struct sigaction action;
    if (next.sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL &&
        action.sa_flags & SA_RESETHAND) {
        action.sa_sigaction = wrapper;
        next.sigaction(number, &action, NULL);
    }
}

/* False if the signal cannot be sent again, as when the queue is full. */
static NOINLINE bool defer(int number, siginfo_t *info, ucontext_t *interrupted,
                           info_handler *wrapper) {
    int saved = errno;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    next.pthread_sigmask(SIG_BLOCK, &set, NULL); /* SA_NODEFER has left it open */
    bool sent = syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info) == 0;
    if (sent) {
        undo_reset(number, wrapper);
        sigaddset(&interrupted->uc_sigmask, number);
        self.deferred_signals |= UINT64_C(1) << (number - 1);
    }
    errno = saved;
    return sent;
}

static void run_with_info(int number, siginfo_t *info, void *context);

/* The usual case is a tail call, so that a backtrace in the handler has no frame of this library's.
 * A handler that interrupts the allocator is the program again, whether or not it returns. */
static void run(int number, siginfo_t *info, void *context, info_handler *wrapper) {
    /* Some take the context without having asked for it. */
    info_handler *handler = wrapper == run_with_info
                                ? info_handlers[number]
                                : (info_handler *)(void (*)(void))plain_handlers[number];
    if (self.busy == THREAD_IN_ALLOCATOR) {
        self_set_state(THREAD_IN_PROGRAM);
        handler(number, info, context);
        self_set_state(THREAD_IN_ALLOCATOR);
    } else if (!self.busy || !info || !context || !defer(number, info, context, wrapper)) {
        handler(number, info, context);
    }
}

static void run_with_info(int number, siginfo_t *info, void *context) {
    run(number, info, context, run_with_info);
}

static void run_plain(int number, siginfo_t *info, void *context) {
    run(number, info, context, run_plain);
}

static bool needs_wrapper(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
           action->sa_sigaction != run_plain && action->sa_sigaction != run_with_info;
}

int handlers_set_action(int number, const struct sigaction *action, struct sigaction *old,
                        bool wraps) {
    if (number < 1 || number >= NSIG || !can_wait(number))
        return NEXT(sigaction)(number, action, old);
    sighandler_t was_plain = plain_handlers[number];
    info_handler *was_with_info = info_handlers[number];
    struct sigaction wrapped;
    if (wraps && action && needs_wrapper(action)) {
        bool takes_info = action->sa_flags & SA_SIGINFO;
        if (takes_info)
            info_handlers[number] = action->sa_sigaction;
        else
            plain_handlers[number] = action->sa_handler;
        wrapped = *action;
        wrapped.sa_sigaction = takes_info ? run_with_info : run_plain;
        wrapped.sa_flags |= SA_SIGINFO;
        action = &wrapped;
    }
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && old && old->sa_sigaction == run_with_info) {
        old->sa_sigaction = was_with_info;
    } else if (result == 0 && old && old->sa_sigaction == run_plain) {
        old->sa_handler = was_plain;
        old->sa_flags &= ~SA_SIGINFO;
    }
    return result;
}

void handlers_wrap_all(bool wraps) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction set, seen, replaced;
        if (!can_wait(number) || next.sigaction(number, NULL, &set) != 0 ||
            set.sa_handler == SIG_DFL || set.sa_handler == SIG_IGN || needs_wrapper(&set) != wraps)
            continue;
        handlers_set_action(number, NULL, &seen, false);
        handlers_set_action(number, &seen, &replaced, wraps);
        if (replaced.sa_handler != seen.sa_handler) /* another thread has just set it */
            handlers_set_action(number, &replaced, NULL, wraps);
    }
}
