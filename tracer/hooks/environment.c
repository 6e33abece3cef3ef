/* The replacements for the functions with which Python changes the environment, which is how pytest
 * says what test it is running. */
#include "tracer/join.h"

static void note_test(const void *value) {
    labels_note_test(value);
}

/* The C library takes a null name, whatever its header declares. */
static NOINLINE void note_change(const char *name, const char *value) {
    __asm__("" : "+r"(name), "+r"(value));
    if (name && strcmp(name, LABELS_TEST_VARIABLE) == 0 && join_is_recorded())
        ring_with_lock(note_test, value);
}

EXPORT int setenv(const char *name, const char *value, int replace) {
    if (replace)
        note_change(name, value);
    return NEXT(setenv)(name, value, replace);
}

EXPORT int unsetenv(const char *name) {
    note_change(name, NULL);
    return NEXT(unsetenv)(name);
}
