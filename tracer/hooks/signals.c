/* The replacements for the functions that set a signal's action or stack, or block it. They keep
 * the sampler's signal working in a program that blocks or resets every signal. */
#include "tracer/hooks/handlers.h"
#include "tracer/join.h"
#include "tracer/sampler/signal.h"

static sigset_t interrupting; /* by siginterrupt() */

EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact) {
    bool is_recorded = join_is_recorded();
    if (!signals_claimed || sig != signals_claimed)
        return handlers_set_action(sig, act, oact, is_recorded && !process.period_ns);
    signals_swap_action(getpid() == process.pid ? act : NULL, oact);
    return 0;
}

/* The C library's older functions call its own sigaction() directly, so each is made anew. */
static sighandler_t set_handler(int number, sighandler_t handler, int flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

EXPORT sighandler_t signal(int sig, sighandler_t handler) {
    return set_handler(sig, handler, sigismember(&interrupting, sig) ? 0 : SA_RESTART);
}

EXPORT sighandler_t sysv_signal(int sig, sighandler_t handler) {
    return set_handler(sig, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#define ALIAS(name, of) EXPORT __typeof__(of) name __THROW __attribute__((alias(#of)))
ALIAS(ssignal, signal);
ALIAS(bsd_signal, signal);
ALIAS(__sysv_signal, sysv_signal); /* what signal() is in strict ISO C */
ALIAS(__sigaction, sigaction);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

EXPORT int siginterrupt(int sig, int interrupt) {
    struct sigaction action;
    if (sigaction(sig, NULL, &action) != 0)
        return -1;
    (interrupt ? sigaddset : sigdelset)(&interrupting, sig);
    action.sa_flags = interrupt ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return sigaction(sig, &action, NULL);
}

EXPORT int sigignore(int sig) {
    return set_handler(sig, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

EXPORT sighandler_t sigset(int sig, sighandler_t disp) {
    struct sigaction action = {.sa_handler = disp}, old;
    sigset_t set, blocked;
    sigemptyset(&set);
    if (sigaddset(&set, sig) != 0 || sigaction(sig, disp == SIG_HOLD ? NULL : &action, &old) != 0 ||
        sigprocmask(disp == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &set, &blocked) != 0)
        return SIG_ERR;
    return sigismember(&blocked, sig) ? SIG_HOLD : old.sa_handler;
}

static const sigset_t *without_claimed(int how, const sigset_t *set, sigset_t *copy) {
    if (!signals_claimed || process.is_attached || !set || how == SIG_UNBLOCK)
        return set;
    *copy = *set;
    sigdelset(copy, signals_claimed);
    return copy;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *oset) {
    sigset_t copy;
    return NEXT(sigprocmask)(how, without_claimed(how, set, &copy), oset);
}

EXPORT int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask) {
    sigset_t copy;
    return NEXT(pthread_sigmask)(how, without_claimed(how, newmask, &copy), oldmask);
}

/* The program does not see the sampler's stack, which comes back when it disables its own. */
EXPORT int sigaltstack(const stack_t *ss, stack_t *oss) {
    int result = NEXT(sigaltstack)(ss, oss);
    const struct sampler *sampler = thread_current ? &thread_current->sampler : NULL;
    if (result != 0 || !sampler || !sampler->stacks)
        return result;
    if (oss && oss->ss_sp == sampler->stacks + GUARD_BYTES)
        *oss = (stack_t){.ss_flags = SS_DISABLE};
    if (ss)
        sampler_use_signal_stack(sampler);
    return 0;
}
