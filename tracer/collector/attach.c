#include "tracer/collector/attach.h"

#include "base/quantity.h"
#include "base/text.h"
#include "tracer/collector/launch.h"
#include "tracer/collector/proc.h"
#include "tracer/collector/program.h"
#include "tracer/collector/remote/access.h"
#include "tracer/collector/remote/visit.h"

#include <signal.h>

/* For a safe point. A thread that does nothing but allocate is at one in a few tries. */
#define PATIENCE_NS (5 * NS_PER_SECOND)
enum { DELAY_NAP_US = 10 * 1000 };

static volatile sig_atomic_t is_interrupted;

static void note_interruption(int number) {
    (void)number;
    is_interrupted = true;
}

/* The process would wait for a recorder that is stopped, so Ctrl-Z does nothing. */
static void take_signals(void) {
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    static const int ignored[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGPIPE, SIGXFSZ};
    struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART}, old;
    for (size_t i = 0; i < G_N_ELEMENTS(ending); i++)
        if (sigaction(ending[i], &action, &old) == 0 && ending[i] == SIGHUP &&
            old.sa_handler == SIG_IGN)
            signal(SIGHUP, SIG_IGN); /* as under nohup */
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        signal(ignored[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

bool attach_prepare(pid_t pid, const char *library, bool ignores_seccomp, struct error *err) {
    return access_check(pid, ignores_seccomp, err) && program_accepts_running(pid, library, err) &&
           access_check_library(pid, library, err) && access_join_ipc(pid, err);
}

static bool visit(struct collector *collector, pid_t pid, const char *library, struct error *err) {
    struct visit visit = {.pid = pid,
                          .request = library ? REMOTE_ATTACH : REMOTE_DETACH,
                          .control_id = collector->control_id,
                          .library = library,
                          .entry = &collector->entry,
                          .patience_ns = PATIENCE_NS,
                          .meanwhile = collector_serve,
                          .context = collector,
                          .mask = &collector->control->borrowed_mask};
    return visit_run(&visit, err);
}

/* The pid must not have passed to another process meanwhile. */
static bool await_delay(struct collector *collector, pid_t pid, struct error *err) {
    uint64_t start_ticks = proc_status(pid).start_ticks;
    int64_t end_ns = tracee_clock_ns() + collector->delay_ns;
    collector->delay_ns = 0;
    while (!is_interrupted && tracee_clock_ns() < end_ns) {
        g_usleep(DELAY_NAP_US);
        struct proc_status status = proc_status(pid);
        if (!status.is_running || status.start_ticks != start_ticks)
            return error_set(err, "process %d: ended before the recording began", pid);
    }
    return !is_interrupted || error_set(err, "interrupted before the recording began");
}

bool attach_begin(struct collector *collector, pid_t pid, const char *library, struct error *err) {
    collector->control->program = pid;
    collector->control->starts_late = true;
    take_signals();
    if (!await_delay(collector, pid, err) || !access_check(pid, collector->ignores_seccomp, err))
        return false;
    access_share_segment(pid, collector->control_id);
    collector_begin(collector);
    if (!visit(collector, pid, library, err)) {
        collector_finish(collector);
        return false;
    }
    collector->window_ns = tracee_clock_ns();
    return true;
}

static bool is_recording(const struct collector *collector) {
    for (size_t i = 0; i < collector->tracees.count; i++)
        if (collector->tracees.items[i]->ring)
            return true;
    return false;
}

/* Only a process that still has the library is worth a warning: not one that has called exec. */
static void leave(struct collector *collector, pid_t pid) {
    struct error err;
    bool has_left =
        access_check(pid, collector->ignores_seccomp, &err) && visit(collector, pid, NULL, &err);
    if (!has_left && visit_finds_library(pid))
        text_print_line(stderr,
                        "tracekit: warning: %s. Its calls still pass through the recorder, "
                        "unrecorded; attaching and leaving again puts them back",
                        err.message);
}

void attach_run(struct collector *collector) {
    pid_t pid = collector->control->program;
    /* Children tell their pids as they know them. */
    bool knows_children = access_shares_namespace(pid, "pid");
    while (!is_interrupted && !collector_is_past_window(collector) && is_recording(collector)) {
        collector_step(collector);
        launch_reap(); /* the forks that see censuses through */
    }
    collector_end_window(collector);
    leave(collector, pid);
    g_autoptr(GArray) forks = descendants_list_forks(&collector->descendants);
    for (size_t i = 0; knows_children && i < forks->len; i++)
        leave(collector, g_array_index(forks, pid_t, i));
    collector_finish(collector);
}
