/* allocate THREADS OPERATIONS: the threads share that many allocations, made at the leaves of a
 * tree of calls. Each keeps a few thousand blocks alive and frees the rest. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum { KEPT = 4096, DEPTH = 12, ROUTES = 256, MOST_THREADS = 64 };

struct worker {
    pthread_t thread;
    uint64_t random;
    long operations;
    void *kept[KEPT];
};

static uint32_t draw(struct worker *worker) {
    worker->random = worker->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(worker->random >> 33);
}

static void replace_block(struct worker *worker) {
    void **slot = &worker->kept[draw(worker) % KEPT];
    size_t size = (size_t)16 << draw(worker) % 8;
    if (size == 128) {
        void *moved = realloc(*slot, size);
        *slot = moved ? moved : *slot;
    } else {
        free(*slot);
        *slot = malloc(size);
    }
}

/* Each bit of `route` chooses between two call sites, so there are ROUTES ways down. */
// NOLINTNEXTLINE(misc-no-recursion)
static __attribute__((noinline)) void descend(struct worker *worker, uint32_t route, int depth) {
    if (depth == 0) {
        for (int i = 0; i < 4; i++)
            replace_block(worker);
    } else if (route & 1) {
        descend(worker, route >> 1, depth - 1);
        __asm__ volatile("nop");
    } else {
        descend(worker, route >> 1, depth - 1);
        __asm__ volatile("");
    }
}

static void *work(void *state) {
    struct worker *worker = state;
    for (long done = 0; done < worker->operations; done += 4)
        descend(worker, draw(worker) % ROUTES, DEPTH);
    return NULL;
}

int main(int argc, char **argv) {
    static struct worker workers[MOST_THREADS];
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    for (long i = 0; i < count; i++) {
        workers[i].random = (uint64_t)i;
        workers[i].operations = strtol(argv[2], NULL, 10) / count;
        if (i > 0 && pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            return 1;
    }
    work(&workers[0]);
    for (long i = 1; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    return 0;
}
