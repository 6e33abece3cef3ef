/* The replacements for the functions that start or name a thread. */
#include "tracer/join.h"
#include "tracer/sampler/wall.h"

#include <stdarg.h>

struct launch {
    void *(*posix_start)(void *);
    thrd_start_t c11_start;
    void *argument;
};

/* NULL if the new thread is not to be sampled. */
static struct launch *launch_new(struct launch launch) {
    struct launch *copy =
        join_is_recorded() && process.period_ns ? next.malloc(sizeof launch) : NULL;
    if (copy)
        *copy = launch;
    return copy;
}

static struct launch begin_thread(struct launch *copy) {
    struct launch launch = *copy;
    next.free(copy);
    self_set_busy(true);
    if (thread_get() && ring_lock()) { /* a recorder that leaves must find every timer */
        if (process.period_ns)
            sampler_start(&thread_current->sampler);
        ring_unlock();
    }
    self_set_busy(false);
    wall_watch_self();
    return launch;
}

static void *run_posix_thread(void *copy) {
    struct launch launch = begin_thread(copy);
    return launch.posix_start(launch.argument);
}

static int run_c11_thread(void *copy) {
    struct launch launch = begin_thread(copy);
    return launch.c11_start(launch.argument);
}

EXPORT int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                          void *(*start_routine)(void *), void *arg) {
    struct launch *launch =
        launch_new((struct launch){.posix_start = start_routine, .argument = arg});
    if (!launch)
        return NEXT(pthread_create)(newthread, attr, start_routine, arg);
    int error = next.pthread_create(newthread, attr, run_posix_thread, launch);
    if (error)
        next.free(launch);
    return error;
}

EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg) {
    struct launch *launch = launch_new((struct launch){.c11_start = func, .argument = arg});
    if (!launch)
        return NEXT(thrd_create)(thr, func, arg);
    int result = next.thrd_create(thr, run_c11_thread, launch);
    if (result != thrd_success)
        next.free(launch);
    return result;
}

EXPORT int pthread_setname_np(pthread_t thread, const char *name) {
    int error = NEXT(pthread_setname_np)(thread, name);
    if (!error)
        threads_note_name(thread, name);
    return error;
}

EXPORT int prctl(int option, ...) {
    unsigned long words[4];
    va_list arguments;
    va_start(arguments, option);
    for (size_t i = 0; i < 4; i++)
        words[i] = va_arg(arguments, unsigned long);
    va_end(arguments);
    if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP)
        ring_expect_sandbox();
    int result = NEXT(prctl)(option, words[0], words[1], words[2], words[3]);
    if (option == PR_SET_NAME && result == 0)
        threads_note_name(pthread_self(), (const char *)words[0]);
    return result;
}
