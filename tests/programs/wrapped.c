/* Loses a string behind two wrappers, a record from a constructor that has two callers, and an
 * array from a resizer that has two. */
#include <stdlib.h>
#include <string.h>

#ifndef SAMPLES_BYTES
#define SAMPLES_BYTES 400
#endif

struct record {
    long fields[6];
};

static void *volatile escaped;

static void *checked_malloc(size_t size) {
    void *block = malloc(size);
    if (!block)
        abort();
    return escaped = block;
}

static char *copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(checked_malloc(size), text, size);
}

static struct record *record_new(void) {
    return checked_malloc(sizeof(struct record));
}

static void keep_route(void) {
    escaped = copy_text("from one relay to the next, and on to a third");
}

static void *resize(void *block, size_t size) {
    escaped = block; /* read back, so that realloc(NULL) is not compiled as malloc() */
    return escaped = realloc(escaped, size);
}

static void keep_samples(void) {
    resize(NULL, SAMPLES_BYTES);
}

int main(void) {
    for (int i = 0; i < 100; i++) {
        free(copy_text("subject"));
        free(copy_text("a sender's name"));
        keep_route();
        free(resize(NULL, 100));
        keep_samples();
        free(record_new());
        escaped = record_new();
    }
    return 0;
}
