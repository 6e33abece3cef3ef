/* A library that the programs to attach to load as they run. */
#include <stdlib.h>
#include <string.h>

void *plugin_allocate(void);

static void *own;

__attribute__((constructor)) static void start(void) {
    own = strdup("plugin");
}

__attribute__((destructor)) static void finish(void) {
    free(own);
}

void *plugin_allocate(void) {
    void *block = malloc(777);
    return memcpy(block, own, sizeof "plugin");
}
