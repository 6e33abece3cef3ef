/* Programs for `tracekit record --sample`. */
#include "record.h"

#include <fenv.h>
#include <sys/mman.h>

enum { ROUNDS = 20000 };

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SITE(name, call)                                                                           \
    FUNCTION void *name(void) {                                                                    \
        void *block = call;                                                                        \
        KEEP(block);                                                                               \
        return block;                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)
SITE(empty, malloc(0)) // NOLINT(clang-analyzer-optin.portability.UnixAPI)
SITE(tiny, malloc(24))
SITE(near_period, calloc(3, 1000))
SITE(aligned, aligned_alloc(64, 640))
SITE(large, malloc(50000))
SITE(mapped, mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))

FUNCTION void *resized(void *block, size_t size) {
    block = realloc(block, size);
    KEEP(block);
    return block;
}

FUNCTION void sizes(void) {
    feclearexcept(FE_ALL_EXCEPT);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < 200; i++)
            free(empty());
        for (int i = 0; i < 10; i++)
            free(tiny());
        free(near_period());
        free(aligned());
        free(large());
        free(resized(resized(NULL, 100), 900));
    }
    mapped();
    CHECK(!fetestexcept(FE_ALL_EXCEPT));
}

static void *_Atomic passed[64];

/* Blocks end, and are resized, on other threads than made them. */
FUNCTION void *trade(void *index) {
    for (size_t i = 0; i < ROUNDS; i++) {
        void *_Atomic *slot = &passed[(i * 7 + (size_t)index) % 64];
        free(__atomic_exchange_n(
            (void **)slot,
            resized(__atomic_exchange_n((void **)slot, NULL, __ATOMIC_ACQ_REL), 200 + i % 2 * 600),
            __ATOMIC_ACQ_REL));
    }
    return NULL;
}

FUNCTION void *brief(void *unused) {
    free(aligned());
    return unused;
}

FUNCTION void threads(void) {
    in_threads(8, trade);
    for (size_t i = 0; i < 64; i++)
        free(passed[i]);
    for (int i = 0; i < 10; i++)
        in_threads(100, brief);
}

/* Each child allocates less than a period, just as its brothers do. */
FUNCTION void forks(void) {
    free(tiny());
    for (int i = 0; i < 30; i++) {
        if (fork() == 0) {
            near_period();
            _exit(0);
        }
        wait(NULL);
    }
}

struct node {
    struct node *next;
    void *payload;
};

struct node *orders, *worker_orders;
void **shelves;

FUNCTION void *fill(void *list) {
    for (int i = 0; i < ROUNDS; i++) {
        struct node *node = malloc(sizeof *node), **head = list ? list : &worker_orders;
        *node = (struct node){*head, calloc(1, 200)};
        *head = node;
    }
    return NULL;
}

FUNCTION void holds(void) {
    fill(&orders);
    in_threads(1, fill);
    shelves = calloc(ROUNDS, sizeof *shelves);
    for (int i = 0; i < ROUNDS; i++)
        shelves[i] = calloc(1, 200);
    for (int i = 0; i < ROUNDS; i++)
        KEEP(calloc(1, 100));
}

MAIN(CASE(sizes), CASE(threads), CASE(forks), CASE(holds))
