#include "tracer/collector/launch.h"

#include "tracer/collector/descriptors.h"
#include "tracer/collector/program.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Global, for the signal handler. */
static struct shared_control *control;
static volatile sig_atomic_t running_pid, interrupted;
static int wait_status;

static bool is_relayed(int number) {
    static const int own[] = {SIGKILL, SIGSTOP, SIGTTIN, SIGTTOU, SIGSEGV,
                              SIGBUS,  SIGFPE,  SIGILL,  SIGTRAP, SIGSYS};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (number == own[i])
            return false;
    return true;
}

/* What the terminal sends reaches the program by itself, as does what it sends to its own group.
 * The exception is a hangup, which only the session's leader gets. */
static void relay(int number, siginfo_t *info, void *context) {
    (void)context;
    int saved = errno;
    pid_t pid = running_pid;
    bool sent = info->si_code <= 0 && info->si_pid != pid && info->si_pid != getpid();
    if (pid && (sent || (number == SIGHUP && info->si_code > 0 && getsid(0) == getpid())))
        kill(pid, number);
    if (!pid && (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT))
        interrupted = true;
    channel_wake_recorder(control);
    errno = saved;
}

struct signal_state {
    sigset_t mask, ignored;
};

/* Leaves every signal blocked. */
static void take_signals(struct signal_state *before) {
    struct sigaction action = {.sa_sigaction = relay, .sa_flags = SA_SIGINFO | SA_RESTART}, old;
    sigfillset(&action.sa_mask);
    sigprocmask(SIG_SETMASK, &action.sa_mask, &before->mask);
    sigemptyset(&before->ignored);
    for (int number = 1; number < NSIG; number++)
        if (is_relayed(number) && sigaction(number, &action, &old) == 0 &&
            old.sa_handler == SIG_IGN)
            sigaddset(&before->ignored, number);
}

static void restore_signals(const struct signal_state *before) {
    for (int number = 1; number < NSIG; number++)
        if (is_relayed(number))
            signal(number, sigismember(&before->ignored, number) ? SIG_IGN : SIG_DFL);
    sigprocmask(SIG_SETMASK, &before->mask, NULL);
}

/* LD_PRELOAD has no way to quote a space or a colon, so such a path is reached through /proc. */
static char *preloadable_path(const char *library) {
    int fd = strpbrk(library, " :") ? open(library, O_RDONLY | O_CLOEXEC) : -1;
    return fd < 0 ? g_strdup(library) : g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
}

static char **prepend(char **environment, const char *name, const char *item) {
    const char *others = g_environ_getenv(environment, name);
    g_autofree char *list = g_strjoin(":", item, others && *others ? others : NULL, NULL);
    return g_environ_setenv(environment, name, list, TRUE);
}

static char **make_environment(const struct launch *launch) {
    g_autofree char *library = preloadable_path(launch->library);
    g_autofree char *id = g_strdup_printf("%d", launch->control_id);
    char **environment = prepend(g_get_environ(), "LD_PRELOAD", library);
    /* A program built with AddressSanitizer would refuse to start behind another library. */
    environment = prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return g_environ_setenv(environment, CHANNEL_VARIABLE, id, TRUE);
}

static _Noreturn void become_program(const struct launch *launch, char **environment,
                                     const struct signal_state *signals, int report_fd) {
    control->program = getpid();
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be relayed */
    restore_signals(signals);
    if (getppid() == control->recorder)
        execvpe(launch->path, launch->arguments, environment);
    int error = errno;
    _exit(write(report_fd, &error, sizeof error) < 0 ? LAUNCH_FAILED : PROGRAM_CANNOT_RUN);
}

int launch_start(const struct launch *launch, struct error *err) {
    int report[2], error = 0;
    if (pipe2(report, O_CLOEXEC) != 0) {
        error_format_errno(err, launch->path, "cannot run");
        return LAUNCH_FAILED;
    }
    control = launch->control;
    if (control->follows_forks)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    g_auto(GStrv) environment = make_environment(launch);
    struct signal_state signals;
    take_signals(&signals);
    pid_t pid = fork();
    if (pid == 0)
        become_program(launch, environment, &signals, report[1]);
    error = pid < 0 ? errno : 0;
    close(report[1]);
    if (pid > 0 && read(report[0], &error, sizeof error) > 0)
        waitpid(pid, NULL, 0);
    close(report[0]);
    running_pid = error ? 0 : pid;
    sigemptyset(&signals.mask);
    sigprocmask(SIG_SETMASK, &signals.mask, NULL);
    if (error) {
        errno = error;
        error_format_errno(err, launch->path, "cannot run");
        return error == ENOENT ? PROGRAM_NOT_FOUND : PROGRAM_CANNOT_RUN;
    }
    descriptors_release();
    return 0;
}

/* After Ctrl-Z, the shell waits for this process to stop. One who stops only the program, with
 * SIGSTOP, will continue only the program. */
static void mirror_stop(int number) {
    struct sigaction relaying;
    if (number != SIGTSTP)
        return;
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &relaying);
    raise(number);
    sigaction(number, &relaying, NULL);
}

bool launch_reap(void) {
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
        if (pid == running_pid && WIFSTOPPED(status)) {
            mirror_stop(WSTOPSIG(status));
        } else if (pid == running_pid) {
            running_pid = 0;
            wait_status = status;
        }
    }
    return pid == 0;
}

pid_t launch_pid(void) {
    return running_pid;
}

bool launch_has_ended(int *status) {
    *status = wait_status;
    return !running_pid;
}

bool launch_is_interrupted(void) {
    return interrupted;
}

int launch_mirror(int status) {
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    prctl(PR_SET_DUMPABLE, 0); /* a core of this process would replace the program's */
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
