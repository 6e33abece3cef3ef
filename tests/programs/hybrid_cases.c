/* Native call shapes for hybrid_cases.py. Every case leaks blocks of a size of its own. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#define OUT_OF_LINE __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

void *volatile case_sink;

OUT_OF_LINE void case_leaf(size_t size) {
    case_sink = valloc(size);
}
OUT_OF_LINE void case_middle(size_t size) {
    case_leaf(size);
}
OUT_OF_LINE void case_chain(size_t size) {
    case_middle(size);
}

INLINED void case_inner_inlined(size_t size) {
    case_sink = valloc(size);
}
INLINED void case_outer_inlined(size_t size) {
    case_inner_inlined(size);
}
OUT_OF_LINE void case_inline(size_t size) {
    case_outer_inlined(size);
}

OUT_OF_LINE void case_deep(size_t depth, size_t size) {
    if (depth == 0)
        case_chain(size);
    else
        case_deep(depth - 1, size);
}

OUT_OF_LINE void case_bounce(size_t depth, size_t size, void (*back)(size_t)) {
    if (depth == 0)
        case_chain(size);
    else
        back(depth - 1);
}

static OUT_OF_LINE void *case_worker(void *size) {
    for (int i = 0; i < 100; i++) {
        void *block;
        if (posix_memalign(&block, 64, (size_t)size) == 0)
            case_sink = block;
    }
    return NULL;
}

void case_threads(size_t size) {
    pthread_t threads[100];
    for (int i = 0; i < 100; i++)
        pthread_create(&threads[i], NULL, case_worker, (void *)size);
    for (int i = 0; i < 100; i++)
        pthread_join(threads[i], NULL);
}

/* Maps ten pages and unmaps the fourth, so nine stay, in two pieces. */
void case_hole(void) {
    char *pages = mmap(NULL, 10 * 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(pages + 3 * 4096, 4096);
}
