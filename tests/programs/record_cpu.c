/* Known amounts of CPU time. */
#include "record.h"

#include <dlfcn.h>
#include <threads.h>

FUNCTION void first(void) {
    spin(1500);
    KEEP(0);
}

FUNCTION void second(void) {
    spin(500);
    KEEP(1);
}

FUNCTION void two_seconds(void) {
    first();
    CHECK(usleep(200000) == 0);
    second();
}

static void *posix_worker(void *unused) {
    spin(200);
    KEEP(unused);
    return NULL;
}

static int c11_worker(void *unused) {
    spin(200);
    KEEP(unused);
    return 7;
}

static volatile sig_atomic_t signals_seen;

static void count_signal(int number) {
    signals_seen += number > 0;
}

/* Resets and blocks every signal, but still gets its own. */
FUNCTION void unfriendly(void) {
    for (int number = 1; number < NSIG; number++)
        signal(number, number == SIGPROF || number >= SIGRTMIN ? count_signal : SIG_DFL);
    raise(SIGPROF);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        raise(number);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, c11_worker, NULL) == thrd_success);
    in_threads(1, posix_worker);
    CHECK(thrd_join(thread, &result) == thrd_success && result == 7);
    CHECK(signals_seen == SIGRTMAX - SIGRTMIN + 2);
}

/* Spends its time inside the allocator's and the loader's locks. */
static void *load_and_allocate(void *unused) {
    for (long end = cpu_ms() + 200; cpu_ms() < end;) {
        void *library = dlopen("libm.so.6", RTLD_NOW), *block = malloc(100000);
        KEEP(block);
        free(block);
        CHECK(library && dlclose(library) == 0);
    }
    return unused;
}

FUNCTION void locks(void) {
    in_threads(3, load_and_allocate);
}

FUNCTION void forks(void) {
    if (fork() == 0)
        posix_worker(NULL);
    else
        wait(NULL);
}

MAIN(CASE(two_seconds), CASE(unfriendly), CASE(locks), CASE(forks))
