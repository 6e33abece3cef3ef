/* What the programs for `tracekit record` share. Each runs the case that its argument names. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION static __attribute__((noinline, unused))
#define INLINED static inline __attribute__((always_inline))

/* Keeps the compiler from dropping an allocation, or from making the call before it a jump. */
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

struct test_case {
    const char *name;
    void (*run)(void);
};

// clang-format off
#define CASE(name) {#name, name}
// clang-format on

static char **arguments; /* the program's */

#define MAIN(...)                                                                                  \
    int main(int argc, char **argv) {                                                              \
        static const struct test_case cases[] = {__VA_ARGS__};                                     \
        arguments = argv;                                                                          \
        for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {                    \
            if (strcmp(cases[i].name, argv[1]) == 0) {                                             \
                cases[i].run();                                                                    \
                return 0;                                                                          \
            }                                                                                      \
        }                                                                                          \
        return 99;                                                                                 \
    }

FUNCTION void in_threads(size_t count, void *(*work)(void *)) {
    pthread_t threads[100];
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

INLINED long cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

FUNCTION void spin(long time_ms) {
    for (long end = cpu_ms() + time_ms; cpu_ms() < end;)
        for (int i = 0; i < 500000; i++)
            KEEP(i);
}
