#include "tracer/signals.h"

#include "tracer/system.h"

static int claimed; /* the signal's number, or 0 */
static struct sigaction programs_action;

void signals_claim(void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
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
    if (!claimed || sig != claimed)
        return NEXT(sigaction)(sig, act, oact);
    struct sigaction old = programs_action;
    if (act)
        programs_action = *act;
    if (oact)
        *oact = old;
    return 0;
}

EXPORT sighandler_t signal(int sig, sighandler_t handler) {
    if (!claimed || sig != claimed)
        return NEXT(signal)(sig, handler);
    sighandler_t old = programs_action.sa_handler;
    programs_action = (struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART};
    return old;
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
