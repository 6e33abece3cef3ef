#include "tracer/census/guard.h"

#include "tracer/system.h"

#include <setjmp.h>

/* More than this means that what is being walked is not what it was taken for. */
enum { MOST_FAULTS = 100000, SIGNAL_STACK_BYTES = 1 << 16 };

static sigjmp_buf *innermost;

static void on_fault(int number) {
    static int faults;
    (void)number;
    if (!innermost || ++faults > MOST_FAULTS)
        next._exit(1);
    siglongjmp(*innermost, 1);
}

void guard_install(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    stack_t stack = {.ss_sp = pages_new(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
    next.sigaltstack(&stack, NULL);
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_NODEFER | SA_ONSTACK};
    sigset_t open;
    sigemptyset(&open);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        next.sigaction(faults[i], &action, NULL);
        sigaddset(&open, faults[i]);
    }
    next.sigprocmask(SIG_UNBLOCK, &open, NULL);
}

bool guard_run(void (*work)(void *), void *argument) {
    sigjmp_buf here, *outer = innermost;
    if (sigsetjmp(here, false)) {
        innermost = outer;
        return false;
    }
    innermost = &here;
    work(argument);
    innermost = outer;
    return true;
}
