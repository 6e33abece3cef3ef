/* Children that matter to a report, and children that do not. */
#include "record.h"

#include <spawn.h>

static size_t argument(void) {
    return strtoul(arguments[2], NULL, 10);
}

FUNCTION void keep(void) {
    KEEP(malloc(argument()));
}

/* No gate judges an empty capture. */
__attribute__((constructor)) static void start_up(void) {
    KEEP(malloc(1));
}

static void await(pid_t child) {
    CHECK(child > 0 && waitpid(child, NULL, 0) == child);
}

/* The child does not get to say that it is leaving. */
FUNCTION void worker(void) {
    pid_t child = fork();
    if (child == 0) {
        keep();
        raise(SIGKILL);
    }
    await(child);
}

FUNCTION void computing_worker(void) {
    pid_t child = fork();
    if (child == 0) {
        spin(300);
        _exit(0);
    }
    await(child);
}

FUNCTION void worker_then_exec(void) {
    worker();
    execlp(arguments[0], arguments[0], "keep", "1", NULL);
}

static pid_t spawn(const char *path, char *const *words, char *const *environment) {
    pid_t child;
    CHECK(posix_spawnp(&child, path, NULL, NULL, words, environment) == 0);
    return child;
}

FUNCTION void spawned_worker(void) {
    await(spawn("/proc/self/exe", (char *[]){"worker", "keep", arguments[2], NULL}, environ));
}

FUNCTION void unprivileged_worker(void) {
    CHECK(setuid(65534) == 0);
    spawned_worker();
}

FUNCTION void commands(void) {
    pid_t child = fork();
    if (child == 0) {
        keep();
        execle("/bin/sh", "sh", "-c", "echo $A $0", "words", NULL, (char *[]){"A=own", NULL});
    }
    await(child);
    await(spawn("true", (char *[]){"true", NULL}, environ));
}

/* Allocates as much as it is told, and runs the program that follows. */
FUNCTION void launches(void) {
    keep();
    await(spawn(arguments[3], arguments + 3, environ));
}

FUNCTION void bare_command(void) {
    await(spawn("true", (char *[]){"true", NULL}, (char *[]){NULL}));
}

/* Both last as long as standard input. */
FUNCTION void forked_daemon(void) {
    CHECK(daemon(1, 1) == 0);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    getchar();
}

FUNCTION void spawned_daemon(void) {
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    spawn("sh", (char *[]){"sh", "-c", "read line", NULL}, (char *[]){NULL});
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int forked;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

/* Runs before any library's constructor, so fork() takes this lock after any of theirs. */
static void guard_forks(void) {
    pthread_atfork(lock, unlock, unlock);
}
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = guard_forks;

static void *fork_or_allocate(void *index) {
    for (; !index && forked < 20; forked++) {
        pid_t child = fork();
        if (child == 0) {
            keep();
            _exit(0);
        }
        await(child);
    }
    while (forked < 20) {
        lock();
        for (int i = 0; i < 100; i++) {
            void *block = malloc(64);
            KEEP(block);
            free(block);
        }
        unlock();
        usleep(10);
    }
    return NULL;
}

FUNCTION void locked_forks(void) {
    in_threads(3, fork_or_allocate);
}

FUNCTION void forks_when_told(void) {
    puts("ready");
    fflush(stdout);
    getchar();
    worker();
}

#ifdef OWN_ALLOCATOR
void *malloc(size_t size) {
    return sbrk((intptr_t)(size + 15) & -16);
}

void free(void *ptr) {
    KEEP(ptr);
}
#endif

MAIN(CASE(keep), CASE(worker), CASE(computing_worker), CASE(worker_then_exec), CASE(spawned_worker),
     CASE(unprivileged_worker), CASE(commands), CASE(launches), CASE(bare_command),
     CASE(forked_daemon), CASE(spawned_daemon), CASE(locked_forks), CASE(forks_when_told))
