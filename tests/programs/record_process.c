/* Processes that fork, exec, die and take signals. */
#include "record.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static atomic_bool done;

FUNCTION void before(void) {
    KEEP(malloc(1000));
}

FUNCTION void in_child(void) {
    KEEP(malloc(200));
}

FUNCTION void after(void) {
    KEEP(malloc(30));
}

static void await(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void *fork_or_churn(void *index) {
    while (index && !done) {
        void *block = malloc(64);
        KEEP(block);
        free(block);
        usleep(20);
    }
    for (int i = 0; !index && i < 10; i++) {
        pid_t child = fork();
        if (child == 0) {
            in_child();
            (i % 2 ? exit : _exit)(0);
        }
        await(child);
    }
    done = 1;
    return NULL;
}

FUNCTION void forks(void) {
    before();
    in_threads(4, fork_or_churn);
    after();
}

/* This kind of child runs no fork handlers. */
FUNCTION void raw_fork(void) {
    before();
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        in_child();
        _exit(0);
    }
    await(child);
    after();
}

FUNCTION void execs(void) {
    before();
    execl(arguments[0], arguments[0], "after", NULL);
}

FUNCTION void orphan(void) {
    pid_t parent = getpid();
    if (fork() == 0) {
        while (getppid() == parent)
            usleep(1000);
        in_child();
    }
}

FUNCTION void detaches(void) {
    CHECK(daemon(1, 1) == 0);
    in_child();
    quick_exit(0);
}

FUNCTION void dies(void) {
    before();
    raise((int)strtol(arguments[2], NULL, 10));
}

static void on_signal(int number) {
    _exit(number);
}

FUNCTION void waits(void) {
    before();
    signal(SIGTERM, on_signal);
    signal(SIGUSR1, on_signal);
    printf("%d\n", getpid());
    fflush(stdout);
    for (;;)
        pause();
}

/* More than the ring holds, and hard to compress. */
FUNCTION void floods(void) {
    for (size_t i = 0; i < 600000; i++) {
        void *block = malloc(i * i % 1009 + 1);
        KEEP(block);
        free(block);
    }
    puts("finished");
}

/* Takes over the low descriptors as a daemon does, then makes the unwinder work. */
FUNCTION void descriptors(void) {
    int fd = open("own", O_RDWR | O_CREAT, 0600);
    CHECK(fd == 3);
    closefrom(4);
    for (int i = 4; i < 10; i++)
        dup2(fd, i);
    before();
    in_threads(2, (void *(*)(void *))(void (*)(void))after);
    struct stat status;
    CHECK(fstat(fd, &status) == 0 && status.st_size == 0);
}

MAIN(CASE(after), CASE(forks), CASE(raw_fork), CASE(execs), CASE(orphan), CASE(detaches),
     CASE(dies), CASE(waits), CASE(floods), CASE(descriptors))
