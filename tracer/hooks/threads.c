/* The replacements for the functions that start or name a thread. */
#include "tracer/join.h"
#include "tracer/sampler/wall.h"

#include <stdarg.h>

struct start {
    void *(*posix)(void *);
    thrd_start_t c11;
    void *argument;
};

struct launch {
    struct start start;
    struct labels labels;
};

/* NULL if the new thread is not to be sampled, and has no labels to inherit. */
static struct launch *launch_new(struct start start) {
    bool has_labels = thread_current && thread_current->labels.count;
    struct launch *launch =
        join_is_recorded() && (process.period_ns || has_labels) ? pages_new(sizeof *launch) : NULL;
    if (launch)
        launch->start = start;
    if (launch && has_labels)
        labels_copy(&launch->labels, &thread_current->labels);
    return launch;
}

static struct start begin_thread(struct launch *launch) {
    struct start start = launch->start;
    self_set_busy(true);
    if (thread_get() && ring_lock()) { /* a recorder that leaves must find every timer */
        labels_copy(&thread_current->labels, &launch->labels);
        labels_write(&thread_current->labels);
        if (process.period_ns)
            sampler_start(&thread_current->sampler);
        ring_unlock();
    }
    pages_free(launch, sizeof *launch);
    self_set_busy(false);
    wall_watch_self();
    return start;
}

static void *run_posix_thread(void *launch) {
    struct start start = begin_thread(launch);
    return start.posix(start.argument);
}

static int run_c11_thread(void *launch) {
    struct start start = begin_thread(launch);
    return start.c11(start.argument);
}

EXPORT int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                          void *(*start_routine)(void *), void *arg) {
    struct launch *launch = launch_new((struct start){.posix = start_routine, .argument = arg});
    if (!launch)
        return NEXT(pthread_create)(newthread, attr, start_routine, arg);
    int error = next.pthread_create(newthread, attr, run_posix_thread, launch);
    if (error)
        pages_free(launch, sizeof *launch);
    return error;
}

EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg) {
    struct launch *launch = launch_new((struct start){.c11 = func, .argument = arg});
    if (!launch)
        return NEXT(thrd_create)(thr, func, arg);
    int result = next.thrd_create(thr, run_c11_thread, launch);
    if (result != thrd_success)
        pages_free(launch, sizeof *launch);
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
