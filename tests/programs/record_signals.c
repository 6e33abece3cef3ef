/* Signal handlers, and stacks, that the recorder must get on with. */
#include "record.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

enum { ALARMS = 200, PAGE = 4096 };

static volatile sig_atomic_t alarms;
static sigjmp_buf timeout;

static void set_timer(long first_us, long interval_us) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, interval_us}, {0, first_us}}, NULL);
}

static void churn(void) {
    void *block = malloc(100);
    KEEP(block);
    free(block);
}

INLINED void *map_page(void) {
    return mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

FUNCTION void after(void) {
    KEEP(malloc(30));
}

FUNCTION void map_in_handler(int number) {
    if (number == SIGALRM && alarms < ALARMS) {
        KEEP(map_page());
        alarms++;
    }
}

static void check_and_map(int number, siginfo_t *info, void *context) {
    CHECK(info->si_code == SI_KERNEL && context);
    map_in_handler(number);
}

static void churn_under_alarms(void) {
    set_timer(200, 200);
    while (alarms < ALARMS)
        churn();
    set_timer(0, 0);
}

FUNCTION void maps(void) {
    struct sigaction action = {.sa_sigaction = check_and_map, .sa_flags = SA_SIGINFO};
    sigaction(SIGALRM, &action, NULL);
    churn_under_alarms();
}

/* Each handler serves once, and its signal is not blocked meanwhile. */
FUNCTION void maps_once(void) {
    for (int seen = 0; seen < ALARMS; seen++) {
        CHECK(sysv_signal(SIGALRM, map_in_handler) == SIG_DFL);
        set_timer(100, 0);
        while (alarms == seen)
            churn();
    }
}

/* Puts the handler in with the system call, which no library sees. */
static void install_directly(int number, void (*handler)(int)) {
    struct {
        void (*handler)(int);
        long rest[3];
    } action;
    signal(number, handler);
    signal(SIGUSR1, handler);
    CHECK(syscall(SYS_rt_sigaction, SIGUSR1, NULL, &action, 8) == 0);
    action.handler = handler;
    CHECK(syscall(SYS_rt_sigaction, number, &action, NULL, 8) == 0);
}

FUNCTION void maps_unseen(void) {
    install_directly(SIGALRM, map_in_handler);
    churn_under_alarms();
}

static void jump(int number) {
    siglongjmp(timeout, number);
}

FUNCTION void jumps(void) {
    signal(SIGALRM, jump);
    sigsetjmp(timeout, 1);
    if (alarms++ < 20) {
        set_timer(500, 0);
        for (;;)
            munmap(map_page(), PAGE);
    }
    after();
}

/* Whatever is set must be read back, by any of the functions. */
FUNCTION void reads_back(void) {
    struct sigaction action = {.sa_sigaction = check_and_map, .sa_flags = SA_SIGINFO}, old;
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        CHECK(signal(number, jump) == SIG_DFL && sigaction(number, &action, &old) == 0);
        CHECK(old.sa_handler == jump && (old.sa_flags & (SA_SIGINFO | SA_RESTART)) == SA_RESTART);
        CHECK(sigaction(number, NULL, &old) == 0 && old.sa_sigaction == check_and_map);
        CHECK(old.sa_flags & SA_SIGINFO && sysv_signal(number, map_in_handler) != SIG_ERR);
        raise(number);
        CHECK(signal(number, SIG_DFL) == SIG_DFL);
    }
    CHECK(signal(SIGKILL, jump) == SIG_ERR && signal(NSIG, jump) == SIG_ERR);
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
}

FUNCTION void compute(void) {
    spin(100);
    KEEP(0);
}

static void never(int number) {
    CHECK(!number);
}

FUNCTION void takes_all(void) {
    for (int number = 1; number < NSIG; number++)
        __sysv_signal(number, never);
    compute();
}

static void ignore(int number) {
    KEEP(number);
}

FUNCTION void steals_signal(void) {
    install_directly(SIGRTMAX - 3, ignore);
    spin(300);
}

static stack_t guarded_stack(size_t size) {
    char *area = mmap(NULL, PAGE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(area + PAGE, size, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = area + PAGE, .ss_size = size};
}

static void run_coroutine(void) {
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_link = &caller;
    coroutine.uc_stack = guarded_stack(1024);
    makecontext(&coroutine, compute, 0);
    swapcontext(&caller, &coroutine);
}

/* With no alternate stack of its own, with the least one, and with none again. */
FUNCTION void small_stacks(void) {
    stack_t own = guarded_stack((size_t)sysconf(_SC_MINSIGSTKSZ) + 512), old;
    run_coroutine();
    CHECK(sigaltstack(&own, NULL) == 0);
    run_coroutine();
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old) == 0 && old.ss_sp == own.ss_sp);
    run_coroutine();
}

MAIN(CASE(maps), CASE(maps_once), CASE(maps_unseen), CASE(jumps), CASE(reads_back), CASE(takes_all),
     CASE(steals_signal), CASE(small_stacks))
