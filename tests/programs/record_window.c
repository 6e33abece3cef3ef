/* Programs whose phases follow the recorder's window, which they see in the capture. */
#include "record.h"

#include <sys/stat.h>

static void *kept[3];
static char capture[32] = "out.bin";

FUNCTION void early(void) {
    KEEP(kept[0] = malloc(1000));
}

FUNCTION void middle(void) {
    KEEP(kept[1] = malloc(2000));
}

FUNCTION void late(void) {
    KEEP(kept[2] = malloc(4000));
}

/* Nothing is written before the window begins. */
static void await_window(void) {
    for (struct stat status; stat(capture, &status) != 0 || !status.st_size;)
        usleep(1000);
}

static void await_file(const char *name, int allocates) {
    for (; access(name, F_OK) != 0; usleep(1000)) {
        void *block = allocates ? malloc(10) : NULL;
        KEEP(block);
        free(block);
    }
}

static void phases(int allocates) {
    early();
    await_window();
    free(kept[0]);
    middle();
    await_file("go", allocates);
    late();
    exit(7);
}

static void busy(void) {
    phases(1);
}

static void idle(void) {
    phases(0);
}

static void forks(void) {
    if (fork() == 0)
        _exit(0);
    if (fork() == 0)
        snprintf(capture, sizeof capture, "out.bin.%d", getpid());
    busy();
}

FUNCTION void compute_early(void) {
    spin(30);
}

FUNCTION void compute_middle(void) {
    while (access("go", F_OK) != 0)
        spin(5);
}

static void computes(void) {
    compute_early();
    compute_middle();
    exit(7);
}

MAIN(CASE(busy), CASE(idle), CASE(forks), CASE(computes))
