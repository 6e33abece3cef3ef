/* Programs to attach to. Each says "ready" and, once the file "go" exists, checks itself. */
#include "record.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

static void **kept;

static void ready(void) {
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
}

static int goes_on(void) {
    return access("go", F_OK) != 0;
}

FUNCTION void remember(void) {
    void **next = malloc(5000);
    *next = kept;
    kept = next;
}

FUNCTION void churn(void) {
    static void *older;
    free(older);
    KEEP(older = strdup("freed later, by a call that began before or after"));
}

static void leaks(void) {
    for (ready(); goes_on(); usleep(1000))
        remember(), churn();
}

static void computes(void) {
    for (ready(); goes_on();)
        spin(5);
}

static void *compute_in_thread(void *unused) {
    spin(20);
    return unused;
}

static void starts_threads(void) {
    for (ready(); goes_on();)
        in_threads(1, compute_in_thread);
}

/* Has 200 blocks at a time, and frees them through an address that it took before. */
static void (*volatile destroy)(void *);
static void *slots[200];

static __attribute__((noinline)) void replace(void) {
    for (unsigned i = 0, random = 1; i < 20000; i++) {
        random = random * 1103515245 + 12345;
        destroy(slots[(random >> 8) % 200]);
        slots[(random >> 8) % 200] = malloc(100 + (random >> 16) % 8000);
    }
}

static __attribute__((noinline)) void discard(void) {
    for (size_t i = 0; i < 200; i++)
        slots[i] = malloc(5000);
    for (size_t i = 0; i < 200; i++) {
        destroy(slots[i]);
        slots[i] = NULL;
    }
}

/* For each byte of its input. Between them it only waits. */
static void serves(void) {
    destroy = free;
    ready();
    for (char request; read(STDIN_FILENO, &request, 1) == 1; ready()) {
        if (request == 'l') {
            void *plugin = dlopen(arguments[2], RTLD_NOW | RTLD_DEEPBIND);
            CHECK(plugin);
            KEEP(((void *(*)(void))dlsym(plugin, "plugin_allocate"))());
        } else if (request == 'f' && fork() == 0) {
            leaks();
            _exit(0);
        } else if (request == 'x') {
            execlp("sleep", "sleep", "1000", NULL);
        } else if (request == 'r') {
            remember();
        } else if (request == 'c') {
            replace();
        } else if (request == 'd') {
            discard();
        }
    }
}

static void on_signal(int number) {
    (void)number;
}

/* Each wait ends only with the input, and must not fail or come back early before. */
static void waits(void) {
    const char *kind = arguments[2];
    sigset_t blocked, open, now;
    sigemptyset(&open);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigaddset(&open, SIGUSR1);
    sigaddset(&blocked, SIGUSR2);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    raise(SIGUSR1);
    signal(SIGUSR2, on_signal);
    int epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    CHECK(!dlopen("/no/such/library", RTLD_NOW));
    ready();
    errno = EDOM;
    char byte;
    CHECK(1 == (!strcmp(kind, "read")    ? read(STDIN_FILENO, &byte, 1)
                : !strcmp(kind, "poll")  ? poll(&input, 1, 100000)
                : !strcmp(kind, "ppoll") ? ppoll(&input, 1, NULL, &open)
                                         : epoll_wait(epoll, &event, 1, 100000)));
    CHECK(errno == EDOM);
    CHECK(strstr(dlerror(), "/no/such/library"));
    sigprocmask(SIG_SETMASK, NULL, &now);
    CHECK(sigismember(&now, SIGUSR2) && !sigismember(&now, SIGTERM));
    CHECK(sigpending(&now) == 0 && sigismember(&now, SIGUSR1));
}

/* Only the signal may end it. */
static void sleeps(void) {
    static struct timespec left;
    signal(SIGUSR1, on_signal);
    ready();
    CHECK(nanosleep(&(struct timespec){.tv_sec = 1000}, &left) != 0 && !goes_on());
    CHECK(left.tv_sec > 500 && left.tv_sec < 1000);
}

typedef double vector __attribute__((vector_size(32)));

/* Sums that live in vector registers, and an errno that nothing here changes. */
#ifdef __x86_64__
__attribute__((target_clones("avx", "default")))
#endif
static void
add_vectors(void) {
    enum { ROUNDS = 1 << 22 };
    vector sum = {0}, step = {1, 2, 3, 4};
    long double exact = 0;
    *(volatile int *)&errno = ERANGE;
    for (int i = 0; i < ROUNDS; i++)
        sum += step, exact += 1;
    CHECK(sum[0] == ROUNDS && sum[3] == 4.0 * ROUNDS && exact == ROUNDS);
    CHECK(*(volatile int *)&errno == ERANGE);
}

static void adds(void) {
    for (ready(); goes_on();)
        add_vectors();
}

static int compare_for_ever(const void *a, const void *b) {
    (void)a, (void)b;
    for (ready(); goes_on();)
        usleep(100000);
    return 0;
}

static void stays_in_callback(void) {
    qsort((int[2]){0}, 2, sizeof(int), compare_for_ever);
}

static void is_undumpable(void) {
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    leaks();
}

static void has_filter(void) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) == 0);
    leaks();
}

MAIN(CASE(leaks), CASE(computes), CASE(starts_threads), CASE(serves), CASE(waits), CASE(sleeps),
     CASE(adds), CASE(stays_in_callback), CASE(is_undumpable), CASE(has_filter))
