/* Built twice, with the same code at the same offsets but other names and frame sizes. */
#include <stdlib.h>

#ifndef NAME
#define NAME plugin
#define BYTES 1000
#endif

static __attribute__((noinline)) void NAME(void) {
    char room[BYTES] = "";
    __asm__ volatile("" : : "r"(malloc(BYTES)), "r"(room) : "memory");
}

void entry(void) {
    NAME();
    __asm__ volatile("");
}

void release(void *block) {
    free(block);
}
