/* Programs that label what they allocate. */
#include "../../tracer/tracekit.h"
#include "record.h"

/* All blocks have one stack, so only their labels tell them apart. */
FUNCTION void *take(size_t size) {
    void *block = malloc(size);
    KEEP(block);
    return block;
}

static void values(void) {
    static const char *const names[] = {"a", "b", NULL, "a", ""};
    for (size_t i = 0; i < 5; i++) {
        errno = EDOM;
        tracekit_label("job", names[i]);
        CHECK(errno == EDOM);
        if (i == 1)
            tracekit_label("user", "ann");
        void *block = take(1000 << i);
        if (i == 0)
            free(block);
    }
    tracekit_label(NULL, "x");
    tracekit_label("", "x");
}

static pthread_barrier_t all_labelled;

static void *work(void *index) {
    if (index)
        tracekit_label("job", "own");
    pthread_barrier_wait(&all_labelled);
    take(index ? 2000000 : 1000000);
    return NULL;
}

static void inherited(void) {
    tracekit_label("job", "parent");
    pthread_barrier_init(&all_labelled, NULL, 2);
    in_threads(2, work);
    if (fork() == 0) {
        tracekit_label("side", "child");
        take(4000000);
        _exit(0);
    }
    wait(NULL);
    execl(arguments[0], arguments[0], "unlabelled", (char *)NULL);
}

static void unlabelled(void) {
    take(8000000);
}

static void long_values(void) {
    static char text[10000];
    for (size_t i = 0; i < 9000; i += 2)
        memcpy(text + i, "é", sizeof "é");
    for (size_t i = 1; i <= 2; i++) {
        text[9000] = (char)('0' + i);
        tracekit_label("job", text);
        take(1000 * i);
    }
}

static void many_keys(void) {
    for (int i = 0; i < strtol(arguments[2], NULL, 10); i++) {
        char key[16];
        snprintf(key, sizeof key, "k%d", i);
        tracekit_label(key, "v");
    }
    free(take(1000));
}

static void before_window(void) {
    tracekit_label("job", "early");
    for (int i = 0; i < 100; i++) {
        take(1000);
        usleep(4000);
    }
}

static void computing(void) {
    tracekit_label("job", "sum");
    spin(100);
}

MAIN(CASE(values), CASE(inherited), CASE(unlabelled), CASE(long_values), CASE(many_keys),
     CASE(before_window), CASE(computing))
