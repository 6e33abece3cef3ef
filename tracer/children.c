#include "tracer/children.h"

#include "tracer/process.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    /* More than a child takes to report that its exec failed, or to run a subshell or a small
     * utility. */
    FORK_ALLOWANCE_BYTES = 256 << 10,
    /* More than a program takes to start, and to answer something like --version. */
    EXEC_ALLOWANCE_BYTES = 4 << 20,
    /* The same, in CPU time, for a child that computes without allocating. */
    ALLOWANCE_CLOCKS = CLOCKS_PER_SEC / 4,
};

/* Only CPython has this. Its executable is the same whatever script it runs. */
extern int Py_IsInitialized(void) __attribute__((weak));

atomic_size_t children_allowance_bytes;

static bool runs_own_code; /* the program's, as opposed to that of a command that it has run */
static enum child_state last_state = CHILD_IDLE;

static void send_report(pid_t pid, enum child_state state) {
    struct shared_control *control = ring_control();
    if (!control || !control->recorder)
        return;
    union child_report report = {.sequence = control->reports_sent++, .pid = pid, .state = state};
    for (uint32_t i = 0; i < CHANNEL_REPORTS; i++)
        if (atomic_compare_exchange_strong(
                &control->reports[(report.sequence + i) % CHANNEL_REPORTS], &(uint64_t){0},
                report.word))
            return;
    control->reports_dropped++;
}

void children_report(enum child_state state) {
    last_state = state;
    send_report(getpid(), state);
}

/* By the command lines of multiprocessing's spawned workers and fork server, of joblib's, and
 * of pytest-xdist's. */
static bool is_python_worker(void) {
    static const char *const marks[] = {"--multiprocessing-fork", "multiprocessing.forkserver",
                                        "popen_loky_posix", "exec(eval(sys.stdin.readline()))"};
    char line[CHANNEL_TEXT_BYTES];
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, line, sizeof line);
    close(fd);
    for (size_t i = 0; size > 0 && i < sizeof marks / sizeof *marks; i++)
        if (memmem(line, (size_t)size, marks[i], strlen(marks[i])))
            return true;
    return false;
}

bool children_begin_program(void) {
    struct shared_control *control = ring_control();
    struct stat executable = {0};
    bool is_known = stat("/proc/self/exe", &executable) == 0;
    if (control->program == process.pid) {
        control->executable_device = executable.st_dev;
        control->executable_inode = executable.st_ino;
        runs_own_code = true;
        return true;
    }
    runs_own_code = is_known && executable.st_dev == control->executable_device &&
                    executable.st_ino == control->executable_inode &&
                    (!Py_IsInitialized || is_python_worker());
    if (!control->follows_forks)
        children_allowance_bytes = runs_own_code ? EXEC_ALLOWANCE_BYTES : FORK_ALLOWANCE_BYTES;
    children_report(CHILD_EXECUTED);
    return control->follows_forks;
}

void children_begin_attached(void) {
    runs_own_code = true;
    children_allowance_bytes = 0;
}

void children_begin_fork(void) {
    children_allowance_bytes = FORK_ALLOWANCE_BYTES;
    children_report(CHILD_IDLE);
}

static void report_work(void) {
    children_report(runs_own_code ? CHILD_WORKING : CHILD_BUSY_COMMAND);
}

/* Threads may lose each other's updates, which only delays the report or repeats it. */
void children_spend(size_t size_bytes) {
    size_t left = children_allowance_bytes;
    children_allowance_bytes = left > size_bytes ? left - size_bytes : 0;
    if (left && left <= size_bytes)
        report_work();
}

void children_note_exit(void) {
    if (children_allowance_bytes && clock() > ALLOWANCE_CLOCKS)
        report_work();
}

/* A program that loads the library again gets a new ring, so this count outlasts only an exec that
 * has lost it. These two run in children of vfork() too, which must leave all else as it is. */
void children_begin_exec(void) {
    if (ring_get() && getpid() == process.pid)
        ring_count_gap(TRACE_GAP_EXEC, 1);
    else
        send_report(getpid(), CHILD_EXECUTED);
}

int children_fail_exec(int result) {
    pid_t pid = getpid();
    if (ring_get() && pid == process.pid)
        ring_count_gap(TRACE_GAP_EXEC, -1);
    else
        send_report(pid, pid == process.pid ? last_state : CHILD_IDLE);
    return result;
}

void children_note_spawn(pid_t child) {
    send_report(child, CHILD_SPAWNED);
}
