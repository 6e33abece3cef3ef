#include "tracer/collector/collector.h"

#include "base/quantity.h"
#include "base/text.h"
#include "tracer/collector/launch.h"
#include "tracer/collector/remote/access.h"
#include "tracer/collector/remote/visit.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define SNAPSHOT_NS (10 * NS_PER_MS)
/* Snapshots are most of the collector's work when it samples. */
#define SAMPLED_SNAPSHOT_NS (20 * NS_PER_MS)
/* A program that is at work allocates within this time, and takes the window's last census then. */
#define LAST_CENSUS_NS (100 * NS_PER_MS)
#define SAFE_POINT_NS (500 * NS_PER_MS) /* for one that has not */
enum { CENSUS_NAP_US = 1000 };

static struct tracee *find(const struct collector *collector, pid_t pid) {
    for (size_t i = 0; i < collector->tracees.count; i++)
        if (collector->tracees.items[i]->pid == pid)
            return collector->tracees.items[i];
    return NULL;
}

/* Pids come round again in a long run; the second holder's name gets "-2". */
static bool open_child_capture(struct collector *collector, pid_t pid, struct writer *writer) {
    void *key = GINT_TO_POINTER(pid);
    int holder = GPOINTER_TO_INT(g_hash_table_lookup(collector->seen, key)) + 1;
    g_hash_table_insert(collector->seen, key, GINT_TO_POINTER(holder));
    g_autofree char *path = holder > 1 ? g_strdup_printf("%s.%d-%d", collector->path, pid, holder)
                                       : g_strdup_printf("%s.%d", collector->path, pid);
    struct error err;
    if (writer_open(writer, path, collector->replace, &err))
        return true;
    text_print_line(stderr, "tracekit: warning: %s. Process %d is not recorded.", err.message, pid);
    return false;
}

static struct tracee *add(struct collector *collector, pid_t pid) {
    struct writer writer, *chosen = &writer;
    if (pid == collector->control->program && !collector->program_joined) {
        collector->program_joined = true;
        collector->window_ns = tracee_clock_ns() + collector->delay_ns;
        chosen = &collector->first;
    } else if (open_child_capture(collector, pid, &writer)) {
        descendants_note_joined(&collector->descendants, pid);
    } else {
        return NULL;
    }
    struct tracee *tracee = tracee_new(pid, chosen, collector->control, collector->window_ns);
    tracee->drain.censuses.every_ns = collector->census_every_ns;
    tracee->gaps.describe = collector->describe_gap;
    array_push(&collector->tracees, tracee);
    return tracee;
}

static void admit(struct collector *collector, int ring_id) {
    struct shmid_ds status;
    struct channel_ring *ring =
        shmctl(ring_id, IPC_STAT, &status) == 0 ? channel_attach(ring_id, sizeof *ring) : NULL;
    if (!ring)
        return;
    struct tracee *tracee = find(collector, status.shm_cpid);
    if (tracee && tracee->pid == collector->control->program)
        descendants_note_exec(&collector->descendants);
    tracee = tracee ? tracee : add(collector, status.shm_cpid);
    if (tracee) {
        tracee_begin_program(tracee, ring, ring_id);
    } else {
        ring->state = CHANNEL_CLOSED;
        channel_wake(&ring->state);
        shmdt(ring);
    }
}

static void end(struct collector *collector, struct tracee *tracee) {
    size_t at = 0;
    while (collector->tracees.items[at] != tracee)
        at++;
    collector->tracees.items[at] = array_last(&collector->tracees);
    collector->tracees.count--;
    tracee_end(tracee);
}

static void finish_child(struct collector *collector, struct tracee *tracee,
                         enum trace_ending how) {
    end(collector, tracee);
    if (tracee->awaits_window)
        tracee_discard(tracee);
    else
        collector->children += tracee_finish(tracee, how, 0) > 0;
}

/* NULL if the program never joined. */
static struct tracee *end_program(struct collector *collector) {
    struct tracee *program = find(collector, collector->control->program);
    if (program)
        end(collector, program);
    descendants_update(&collector->descendants);
    collector->control->program = 0; /* its pid may now be given to another */
    return program;
}

static void await_censuses(struct tracee *tracee) {
    while (tracee_collect_censuses(tracee) && !launch_is_interrupted())
        g_usleep(CENSUS_NAP_US);
}

/* Its capture ends only now, since it tells of the descendants that have none. */
static void finish_program(struct collector *collector, struct tracee *program,
                           enum trace_ending how, int value) {
    if (program)
        await_censuses(program);
    descendants_finish(&collector->descendants, program ? &program->gaps : &(struct gaps){0},
                       how == TRACE_WINDOW_ENDED);
    if (!program)
        return;
    program->gaps.counts[TRACE_GAP_FOLLOWED] =
        collector->children + (int64_t)collector->tracees.count;
    collector->missed_window = program->awaits_window;
    collector->size_bytes = tracee_finish(program, how, value);
}

static void take_snapshots(struct collector *collector) {
    for (size_t i = collector->tracees.count; i-- > 0;) {
        struct tracee *tracee = collector->tracees.items[i];
        if (!tracee_snapshot(tracee) && tracee->pid != collector->control->program)
            finish_child(collector, tracee, TRACE_VANISHED);
    }
}

void collector_serve(void *untyped) {
    struct collector *collector = untyped;
    for (size_t i = 0; i < CHANNEL_OFFERS; i++)
        if (collector->control->offered_rings[i])
            admit(collector, (int)atomic_exchange(&collector->control->offered_rings[i], 0) - 1);
    for (size_t i = 0; i < collector->tracees.count; i++)
        tracee_drain(collector->tracees.items[i]);
    descendants_update(&collector->descendants);
}

/* Each live process takes two. The program has kept the limit as it was. */
static void allow_many_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void collector_begin(struct collector *collector) {
    struct shared_control *control = collector->control;
    collector->seen = g_hash_table_new(NULL, NULL);
    allow_many_descriptors();
    madvise(control, sizeof *control, MADV_DONTFORK); /* its users are counted */
    descendants_init(&collector->descendants, control, collector->control_id);
    collector->window_ns = tracee_clock_ns() + collector->delay_ns;
    collector->snapshot_ns = tracee_clock_ns() + SNAPSHOT_NS;
}

/* Takes the snapshots if they are due, and sleeps until the next, or a wakeup after `wakeups`. */
static void keep_time(struct collector *collector, unsigned wakeups, bool sleeps) {
    struct shared_control *control = collector->control;
    int64_t now_ns = tracee_clock_ns(), late_ns = now_ns - collector->snapshot_ns;
    if (late_ns >= 0) {
        take_snapshots(collector);
        if (launch_pid())
            descriptors_watch_stderr(&collector->error_pipe, launch_pid(), now_ns);
        int64_t every_ns = collector->control->sample_bytes ? SAMPLED_SNAPSHOT_NS : SNAPSHOT_NS;
        collector->snapshot_ns = now_ns + every_ns - late_ns % every_ns;
    }
    if (sleeps)
        channel_wait(&control->wakeups, wakeups, collector->snapshot_ns - now_ns);
}

bool collector_is_past_window(const struct collector *collector) {
    return collector->duration_ns && collector->program_joined &&
           tracee_clock_ns() - collector->window_ns >= collector->duration_ns;
}

static bool ask_for_last_censuses(struct collector *collector) {
    bool have_begun = true;
    for (size_t i = 0; i < collector->tracees.count; i++)
        have_begun &= tracee_end_window(collector->tracees.items[i]);
    return have_begun;
}

void collector_step(struct collector *collector) {
    unsigned wakeups = collector->control->wakeups;
    collector_serve(collector);
    keep_time(collector, wakeups, true);
}

/* An idle process is made to take it, where the system allows that. */
static void force_last_census(struct collector *collector, pid_t pid) {
    struct visit visit = {pid,
                          REMOTE_CENSUS,
                          .entry = collector->entry ? &collector->entry : NULL,
                          .patience_ns = SAFE_POINT_NS,
                          .meanwhile = collector_serve,
                          .context = collector};
    struct error unused;
    if (access_check(pid, collector->ignores_seccomp, &unused) && visit_run(&visit, &unused))
        collector_serve(collector);
}

void collector_end_window(struct collector *collector) {
    take_snapshots(collector);
    for (int64_t end_ns = tracee_clock_ns() + LAST_CENSUS_NS;
         !ask_for_last_censuses(collector) && tracee_clock_ns() < end_ns;)
        collector_step(collector);
    for (size_t i = 0; i < collector->tracees.count; i++) {
        struct tracee *tracee = collector->tracees.items[i];
        if (!tracee_end_window(tracee))
            force_last_census(collector, tracee->pid);
        tracee_close_window(tracee);
    }
}

/* `program` is the one that has ended, if it has; `how` is how those that are left end. */
static void finish(struct collector *collector, struct tracee *program, enum trace_ending ending,
                   int value, enum trace_ending how) {
    for (size_t i = 0; how == TRACE_WINDOW_ENDED && i < collector->tracees.count; i++)
        tracee_end(collector->tracees.items[i]);
    finish_program(collector, program, ending, value);
    collector->control->recorder = 0;
    if (how != TRACE_WINDOW_ENDED)
        take_snapshots(collector);
    for (size_t i = 0; i < collector->tracees.count; i++)
        await_censuses(collector->tracees.items[i]);
    while (collector->tracees.count)
        finish_child(collector, collector->tracees.items[0], how);
    array_free(&collector->tracees);
    g_clear_pointer(&collector->seen, g_hash_table_unref);
}

void collector_finish(struct collector *collector) {
    struct tracee *program = end_program(collector);
    bool goes_on = !program || (program->outlasts_window && !program->exited);
    finish(collector, program, goes_on ? TRACE_WINDOW_ENDED : TRACE_VANISHED, 0,
           TRACE_WINDOW_ENDED);
}

void collector_run(struct collector *collector) {
    struct shared_control *control = collector->control;
    collector_begin(collector);
    struct tracee *program = NULL; /* once it has ended */
    int status = 0;
    int64_t remind_ns = INT64_MAX;
    bool has_children = true, ends_window = false;
    while (!ends_window && (control->program || (has_children && !launch_is_interrupted()))) {
        unsigned wakeups = control->wakeups;
        collector_serve(collector);
        has_children = launch_reap();
        int64_t now_ns = tracee_clock_ns();
        if (control->program && launch_has_ended(&status)) {
            descriptors_restore_stderr(&collector->error_pipe);
            program = end_program(collector);
            has_children = has_children && control->follows_forks;
            remind_ns = now_ns + NS_PER_SECOND;
        }
        /* The fork that brings its last census is a child too, and cannot end until it is read. */
        if (program && tracee_collect_censuses(program))
            remind_ns = now_ns + NS_PER_SECOND;
        if (now_ns >= remind_ns) {
            text_print_line(stderr, "tracekit: the program has ended; recording its children until "
                                    "they do, or until Ctrl-C");
            remind_ns = INT64_MAX;
        }
        ends_window = has_children && collector_is_past_window(collector);
        keep_time(collector, wakeups, has_children && !ends_window);
    }
    if (ends_window)
        collector_end_window(collector);
    enum trace_ending of_children = ends_window               ? TRACE_WINDOW_ENDED
                                    : launch_is_interrupted() ? TRACE_STOPPED
                                                              : TRACE_VANISHED;
    if (control->program)
        finish(collector, end_program(collector), TRACE_WINDOW_ENDED, 0, of_children);
    else if (WIFEXITED(status))
        finish(collector, program, TRACE_EXITED, WEXITSTATUS(status), of_children);
    else
        finish(collector, program, TRACE_SIGNALLED, WTERMSIG(status), of_children);
}

int collector_await_program(struct collector *collector) {
    enum { NAP_NS = 100 * NS_PER_MS };
    for (int status;;) {
        unsigned wakeups = collector->control->wakeups;
        launch_reap();
        if (launch_has_ended(&status))
            return status;
        descriptors_watch_stderr(&collector->error_pipe, launch_pid(), tracee_clock_ns());
        channel_wait(&collector->control->wakeups, wakeups, NAP_NS);
    }
}
