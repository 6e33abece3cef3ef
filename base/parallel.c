#include "base/parallel.h"

#include "base/compiler.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 16 };

struct jobs {
    size_t count;
    atomic_size_t next;
    void (*job)(void *context, size_t index);
    void *context;
};

static void *work(void *data) {
    struct jobs *jobs = data;
    for (size_t index; (index = jobs->next++) < jobs->count;)
        jobs->job(jobs->context, index);
    return NULL;
}

void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context) {
    struct jobs jobs = {.count = count, .job = job, .context = context};
    pthread_t helpers[MOST_THREADS];
    /* One more than there are processors, so that three like jobs on two end together. */
    size_t processors = count > 1 ? g_get_num_processors() : 0;
    size_t started = 0, wanted = MIN(count, MIN(processors + 1, MOST_THREADS));
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, work, &jobs) == 0)
        started++;
    work(&jobs);
    while (started)
        pthread_join(helpers[--started], NULL);
}

pthread_t parallel_start(void *(*run)(void *data), void *data) {
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, data);
    if (failure) {
        fprintf(stderr, "tracekit: cannot start a thread: %s\n", g_strerror(failure));
        exit(2);
    }
    return thread;
}
