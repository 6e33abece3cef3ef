/* A library that Python calls through ctypes. */
#include <stdlib.h>

static void *volatile kept;

void make_block(int size) {
    kept = malloc((size_t)size);
}

void call_back(void (*function)(void)) {
    function();
}

void churn(void) {
    for (;;) {
        void *volatile block = malloc(40);
        free(block);
    }
}
