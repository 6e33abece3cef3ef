/* attach_busy PLUGIN: 16 threads allocate, load libraries, start threads and take signals, and
 * check all that they get, until the file "go" exists. It aborts at the first fault. */
#include "record.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { THREADS = 16, BLOCKS = 64, MOST_BYTES = 3000 };

static atomic_bool is_over;
static atomic_long rounds, signals;
static _Atomic(uint8_t *) passed; /* from thread to thread */

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

/* A block begins with its size, and is filled with that size's low byte. */
static uint8_t *filled(uint8_t *block, size_t size) {
    CHECK(block);
    memset(block, (uint8_t)size, size);
    return memcpy(block, &size, sizeof size);
}

static uint8_t *checked(uint8_t *block) {
    size_t size = 0;
    if (block)
        memcpy(&size, block, sizeof size);
    for (size_t i = sizeof size; i < size; i += 61)
        CHECK(block[i] == (uint8_t)size);
    return block;
}

static void *allocate(void *seed) {
    uint8_t *blocks[BLOCKS] = {0};
    uint64_t state = (uintptr_t)seed;
    for (int i = 0; i < 4 * BLOCKS; i++) {
        uint8_t **slot = &blocks[next_random(&state) % BLOCKS];
        size_t size = 16 + next_random(&state) % MOST_BYTES;
        if (i % 3 == 0) {
            *slot = filled(realloc(checked(*slot), size), size);
        } else {
            free(checked(atomic_exchange(&passed, *slot)));
            *slot = filled(i % 3 == 1 ? malloc(size) : calloc(1, size), size);
        }
    }
    for (size_t i = 0; i < BLOCKS; i++)
        free(checked(blocks[i]));
    return seed;
}

static void load(size_t round) {
    void *plugin = dlopen(arguments[1], round % 2 ? RTLD_NOW : RTLD_LAZY);
    CHECK(plugin);
    char *text = ((char *(*)(void))dlsym(plugin, "plugin_allocate"))();
    CHECK(strcmp(text, "plugin") == 0);
    free(text);
    CHECK(!dlsym(plugin, "missing"));
    allocate(NULL);
    CHECK(strstr(dlerror(), "missing"));
    CHECK(dlclose(plugin) == 0);
}

static void start_thread(size_t round) {
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, allocate, (void *)round) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == (void *)round);
}

static void map(void) {
    enum { BYTES = 1 << 16 };
    uint8_t *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && munmap(checked(filled(pages, BYTES)), BYTES) == 0);
}

static void *work(void *untyped) {
    size_t index = (size_t)untyped;
    for (size_t round = index; !is_over; round++, rounds++) {
        if (index % 4 == 0)
            load(round);
        else if (index % 4 == 1)
            start_thread(round);
        else if (index == 2)
            map();
        else
            allocate((void *)round);
        /* The main thread is busy too, so that no thread is always the easy one to borrow. */
        if (index == THREADS - 1 && access("go", F_OK) == 0)
            is_over = 1;
    }
    return NULL;
}

static void on_alarm(int number) {
    (void)number;
    signals++;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    arguments = argv;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 3000}}, NULL);
    pthread_t threads[THREADS - 1];
    for (size_t i = 0; i < THREADS - 1; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
    work((void *)(THREADS - 1));
    for (size_t i = 0; i < THREADS - 1; i++)
        pthread_join(threads[i], NULL);
    CHECK(signals > 0);
    printf("%ld rounds\n", rounds);
    return 0;
}
