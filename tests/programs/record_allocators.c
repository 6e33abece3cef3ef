/* Other allocators' own functions. They are weak here, so one build serves with each preloaded. */
#include "record.h"

#include <dlfcn.h>
#include <stdint.h>

#define WEAK __attribute__((weak))
WEAK void *mallocx(size_t size, int flags);
WEAK void *rallocx(void *block, size_t size, int flags);
WEAK size_t xallocx(void *block, size_t size, size_t extra, int flags);
WEAK void sdallocx(void *block, size_t size, int flags);
WEAK void *tc_malloc(size_t size);
WEAK void *tc_realloc(void *block, size_t size);
WEAK int tc_posix_memalign(void **block, size_t alignment, size_t size);
WEAK void tc_free_sized(void *block, size_t size);
WEAK void *mi_mallocn(size_t count, size_t size);
WEAK void *mi_reallocf(void *block, size_t size);
WEAK void *mi_new_reallocn(void *block, size_t count, size_t size);
WEAK int mi_reallocarr(void *place, size_t count, size_t size);
WEAK char *mi_strndup(const char *text, size_t most);
WEAK void mi_free(void *block);
WEAK int mi_reserve_os_memory(size_t size, _Bool commit, _Bool allow_large);
WEAK void *mi_heap_new(void);
WEAK void *mi_heap_malloc(void *heap, size_t size);
WEAK void *mi_heap_malloc_aligned_at(void *heap, size_t size, size_t alignment, size_t offset);
WEAK void *mi_heap_recalloc_aligned_at(void *heap, void *block, size_t count, size_t size,
                                       size_t alignment, size_t offset);
WEAK void mi_heap_delete(void *heap);
WEAK void mi_heap_destroy(void *heap);

static void *volatile kept;

FUNCTION void probe(void) {
    printf("%d %d %d %d %d\n", mallocx != NULL, tc_malloc != NULL, mi_free != NULL,
           dlsym(RTLD_DEFAULT, "sdallocx") != NULL, dlsym(RTLD_DEFAULT, "_Znwm") != NULL);
}

FUNCTION void use_jemalloc(void) {
    void *(*found)(size_t, int) = (__typeof__(found))dlsym(RTLD_DEFAULT, "mallocx");
    CHECK(found == mallocx);
    kept = found(1, 0);
    kept = rallocx(mallocx(5, 0), 20, 0);
    kept = mallocx(290, 0);
    CHECK(xallocx(kept, 300, 0, 0) >= 300);
    CHECK(xallocx(kept, 1 << 20, 0, 0) < 1 << 20);
    sdallocx(malloc(7000), 7000, 0);
    free(mallocx(8000, 0));
}

FUNCTION void use_tcmalloc(void) {
    void *block;
    kept = tc_malloc(1);
    kept = tc_realloc(tc_malloc(5), 20);
    CHECK(tc_posix_memalign(&block, 64, 300) == 0);
    CHECK(tc_posix_memalign(&block, 3, 9000) != 0);
    CHECK(!tc_realloc(tc_malloc(6000), 0));
    tc_free_sized(malloc(7000), 7000);
}

FUNCTION void use_mimalloc(void) {
    void *block = NULL;
    CHECK(mi_reserve_os_memory(64 << 20, 1, 0) == 0);
    kept = mi_strndup("text", 0);
    kept = mi_new_reallocn(mi_mallocn(1, 5), 2, 10);
    CHECK(mi_reallocarr(&block, 1, 7) == 0 && mi_reallocarr(&block, 3, 100) == 0);
    CHECK(!mi_reallocf(mi_mallocn(6, 1000), SIZE_MAX / 2));
    mi_free(reallocarray(malloc(7000), 8, 1000));
}

FUNCTION void fill(void *heap) {
    for (size_t i = 0; i < 1000; i++) {
        kept = mi_heap_malloc(heap, 10);
        mi_free(mi_heap_malloc(heap, 10));
        kept = mi_heap_malloc_aligned_at(heap, 20, 256, 0);
        kept = mi_heap_recalloc_aligned_at(heap, NULL, 7, 10, 128, 24);
    }
}

FUNCTION void destroyed(void) {
    void *heap = mi_heap_new();
    fill(heap);
    mi_heap_destroy(heap);
}

FUNCTION void deleted(void) {
    void *heap = mi_heap_new();
    fill(heap);
    mi_heap_delete(heap);
}

FUNCTION void heaps(void) {
    deleted();
    destroyed();
}

/* The only pointer to a block is in freed memory. */
FUNCTION void lose(void) {
    void *volatile *holder = malloc(256);
    holder[10] = malloc(7000);
    free((void *)holder);
    kept = malloc(5000);
}

FUNCTION void load_late(void) {
    CHECK(dlopen(arguments[2], RTLD_NOW));
}

MAIN(CASE(probe), CASE(use_jemalloc), CASE(use_tcmalloc), CASE(use_mimalloc), CASE(heaps),
     CASE(lose), CASE(load_late))
