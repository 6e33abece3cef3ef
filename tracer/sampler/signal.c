#include "tracer/sampler/signal.h"

#include "tracer/system.h"

int signals_claimed;
static struct sigaction programs_action;

void signals_claim(void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask); /* no handler of the program's may jump out of this one */
    if (next.sigaction(SAMPLE_SIGNAL, &action, &programs_action) == 0)
        signals_claimed = SAMPLE_SIGNAL;
}

void signals_release(void) {
    if (!signals_claimed)
        return;
    next.sigaction(SAMPLE_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    next.sigaction(SAMPLE_SIGNAL, &programs_action, NULL);
    signals_claimed = 0;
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

void signals_swap_action(const struct sigaction *act, struct sigaction *oact) {
    struct sigaction old = programs_action;
    if (act)
        programs_action = *act;
    if (oact)
        *oact = old;
}
