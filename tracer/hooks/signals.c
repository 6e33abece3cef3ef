#include "tracer/hooks/signals.h"

#include "tracer/process.h"

static int claimed; /* the signal's number, or 0 */
static struct sigaction programs_action;
static sigset_t interrupting; /* by siginterrupt() */

void signals_claim(void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask); /* no handler of the program's may jump out of this one */
    if (next.sigaction(SAMPLE_SIGNAL, &action, &programs_action) == 0)
        claimed = SAMPLE_SIGNAL;
}

void signals_unblock(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SAMPLE_SIGNAL);
    next.pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void signals_pass_on(int number, siginfo_t *info, void *context) {
    struct sigaction action = programs_action;
    if (action.sa_handler == SIG_IGN)
        return;
    if (action.sa_flags & SA_RESETHAND)
        programs_action.sa_handler = SIG_DFL;
    if (action.sa_handler == SIG_DFL) {
        next.sigaction(number, &action, NULL);
        raise(number);
    } else if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(number, info, context);
    } else {
        action.sa_handler(number);
    }
}

EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact) {
    bool is_recorded = process_is_recorded();
    if (!claimed || sig != claimed)
        return handlers_set_action(sig, act, oact, is_recorded && !process.period_ns);
    struct sigaction old = programs_action;
    if (act && getpid() == process.pid)
        programs_action = *act;
    if (oact)
        *oact = old;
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
    if (!claimed || !set || how == SIG_UNBLOCK)
        return set;
    *copy = *set;
    sigdelset(copy, claimed);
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
