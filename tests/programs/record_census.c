/* Heaps whose holders are known, and programs that would notice a census. */
#include "record.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>

void *sessions, *middle, **table;
_Thread_local void *per_thread;

/* Overwrites the pointers that earlier calls have left on the stack. */
FUNCTION void scrub(void) {
    char room[1 << 16];
    explicit_bzero(room, sizeof room);
}

FUNCTION void *chain(int count, size_t size) {
    void **head = NULL;
    while (count--) {
        void **link = calloc(1, size);
        *link = head;
        head = link;
    }
    return head;
}

FUNCTION void drop(void) {
    KEEP(chain(10, 1000));
    void **first = calloc(1, 300), **second = calloc(1, 300);
    *first = second;
    *second = first;
    KEEP(first);
}

static void *keep_and_wait(void *ready) {
    void *volatile mine = malloc(70000);
    per_thread = malloc(80000);
    pthread_barrier_wait(ready);
    pause();
    return mine;
}

static void *keep_and_end(void *unused) {
    per_thread = malloc(4000);
    return unused;
}

FUNCTION void roots(void) {
    static pthread_barrier_t ready;
    pthread_t thread;
    pthread_barrier_init(&ready, NULL, 2);
    pthread_create(&thread, NULL, keep_and_wait, &ready);
    pthread_barrier_wait(&ready);
    in_threads(1, keep_and_end);
    sessions = chain(300, 100);
    char *start = malloc(50000);
    middle = start + 64;
    table = calloc(4, sizeof *table);
    table[3] = malloc(60000);
    void **mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *mapped = malloc(90000);
    drop();
    scrub();
}

/* The child's block is held only through one that its parent allocated. */
FUNCTION void inherits(void) {
    table = calloc(4, sizeof *table);
    if (fork() == 0) {
        table[1] = malloc(50000);
        scrub();
    }
    wait(NULL);
}

/* Pages that are not there in the copy, or cannot be read. */
FUNCTION void holes(void) {
    table = aligned_alloc(4096, 3 * (size_t)4096);
    memset(table, 0, 3 * (size_t)4096);
    madvise(table, 4096, MADV_DONTFORK);
    mprotect(table + 512, 4096, PROT_NONE);
    sessions = malloc(50000);
}

static volatile sig_atomic_t noticed;

static void notice(int number) {
    noticed = number;
}

static void notice_fork(void) {
    noticed = -1;
}

FUNCTION void watch(void) {
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, notice);
    pthread_atfork(notice_fork, notice_fork, abort);
    printf("once\n");
    sessions = chain(20000, 100);
    for (int i = 0; i < 400; i++) {
        int fd = open("lock", O_CREAT | O_RDWR, 0600);
        CHECK(flock(fd, LOCK_EX | LOCK_NB) == 0); /* which a copy with the descriptor would keep */
        KEEP(malloc(10));
        close(fd);
        CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD && !noticed);
        usleep(1000);
    }
}

FUNCTION void watch_in_child(void) {
    int status;
    if (fork() == 0)
        watch();
    else
        CHECK(wait(&status) > 0 && status == 0 && wait(NULL) < 0);
}

FUNCTION void sandboxed(void) {
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    sessions = malloc(10);
}

MAIN(CASE(roots), CASE(inherits), CASE(holes), CASE(watch), CASE(watch_in_child), CASE(sandboxed))
