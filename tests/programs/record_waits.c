/* Threads that wait in known ways, and short ones. */
#include "record.h"

#include <alloca.h>
#include <dirent.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

enum { WAIT_MS = 400 };

static int ends[2];

/* It leaves return addresses where its caller's next callee will have its variables. */
FUNCTION void litter(int depth) { // NOLINT(misc-no-recursion)
    if (depth)
        litter(depth - 1);
    KEEP(depth);
}

FUNCTION void in_sleep(void) {
    char unused[500];
    KEEP(unused);
    CHECK(usleep(WAIT_MS * 1000) == 0);
}

FUNCTION void in_poll(void) {
    KEEP(alloca((size_t)getpagesize()));
    CHECK(poll(NULL, 0, WAIT_MS) == 0);
}

FUNCTION void in_epoll(void) {
    struct epoll_event event;
    CHECK(epoll_wait(epoll_create1(0), &event, 1, WAIT_MS) == 0);
    CHECK(write(ends[1], "", 1) == 1);
}

FUNCTION void in_read(void) {
    char byte;
    CHECK(read(ends[0], &byte, 1) == 1);
}

static void *wait_once(void *which) {
    static void (*const ways[])(void) = {in_sleep, in_poll, in_epoll, in_read};
    if (!which)
        litter(20);
    ways[(size_t)which]();
    return NULL;
}

FUNCTION void waits(void) {
    CHECK(pipe(ends) == 0);
    in_threads(4, wait_once);
    spin(200);
}

static void *outlive(void *unused) {
    in_sleep();
    printf("left in a buffer");
    return unused;
}

FUNCTION void main_leaves(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, outlive, NULL) == 0);
    pthread_exit(NULL);
}

FUNCTION void forks(void) {
    if (fork() == 0)
        in_sleep();
    else
        wait(NULL);
}

FUNCTION void descriptors(void) {
    usleep(50000);
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        puts(entry->d_name);
    closedir(folder);
}

FUNCTION void enters_sandbox(void) {
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    in_sleep();
}

static long short_ns;

static void *short_job(void *unused) {
    struct timespec used = {0};
    while (used.tv_nsec < 1000000) {
        for (int i = 0; i < 20000; i++)
            KEEP(i);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    short_ns += used.tv_nsec;
    return unused;
}

FUNCTION void short_threads(void) {
    for (int i = 0; i < 600; i++)
        in_threads(1, short_job);
    printf("%ld", short_ns);
}

MAIN(CASE(waits), CASE(main_leaves), CASE(forks), CASE(descriptors), CASE(enters_sandbox),
     CASE(short_threads))
