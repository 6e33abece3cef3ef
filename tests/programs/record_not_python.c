/* Looks like an interpreter of a version that does not exist. */
#include <stdlib.h>

static void *volatile kept;

const char *Py_GetVersion(void) {
    return "3.99.0 (main)";
}

int main(void) {
    kept = malloc(123);
    return 0;
}
