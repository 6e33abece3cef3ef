#include "base/parallel.h"

#include "base/compiler.h"

#include <pthread.h>
#include <stdatomic.h>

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
    size_t started = 0, wanted = MIN(count, MIN(g_get_num_processors(), MOST_THREADS));
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, work, &jobs) == 0)
        started++;
    work(&jobs);
    while (started)
        pthread_join(helpers[--started], NULL);
}
