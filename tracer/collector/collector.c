#include "tracer/collector/collector.h"

#include "base/quantity.h"
#include "base/text.h"
#include "tracer/collector/descriptors.h"
#include "tracer/collector/launch.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define SNAPSHOT_NS (10 * NS_PER_MS)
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
        chosen = &collector->first;
    } else if (open_child_capture(collector, pid, &writer)) {
        descendants_note_joined(&collector->descendants, pid);
    } else {
        return NULL;
    }
    struct tracee *tracee = tracee_new(pid, chosen, collector->control);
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
static void finish_program(struct collector *collector, struct tracee *program, int status) {
    if (program)
        await_censuses(program);
    descendants_finish(&collector->descendants, program ? &program->gaps : &(struct gaps){0});
    if (program)
        program->gaps.counts[TRACE_GAP_FOLLOWED] =
            collector->children + (int64_t)collector->tracees.count;
    if (program && WIFEXITED(status))
        collector->size_bytes = tracee_finish(program, TRACE_EXITED, WEXITSTATUS(status));
    else if (program)
        collector->size_bytes = tracee_finish(program, TRACE_SIGNALLED, WTERMSIG(status));
}

static void take_snapshots(struct collector *collector) {
    for (size_t i = collector->tracees.count; i-- > 0;) {
        struct tracee *tracee = collector->tracees.items[i];
        if (!tracee_snapshot(tracee) && tracee->pid != collector->control->program)
            finish_child(collector, tracee, TRACE_VANISHED);
    }
}

static void serve(struct collector *collector) {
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

int collector_run(struct collector *collector) {
    struct shared_control *control = collector->control;
    collector->seen = g_hash_table_new(NULL, NULL);
    allow_many_descriptors();
    madvise(control, sizeof *control, MADV_DONTFORK); /* its users are counted */
    descendants_init(&collector->descendants, control, collector->control_id);
    struct error_pipe error_pipe = {0};
    struct tracee *program = NULL; /* once it has ended */
    int status = 0;
    int64_t due_ns = tracee_clock_ns() + SNAPSHOT_NS, remind_ns = INT64_MAX;
    for (bool has_children = true;
         control->program || (has_children && !launch_is_interrupted());) {
        unsigned wakeups = control->wakeups;
        serve(collector);
        has_children = launch_reap();
        int64_t now_ns = tracee_clock_ns();
        if (control->program && launch_has_ended(&status)) {
            descriptors_restore_stderr(&error_pipe);
            program = end_program(collector);
            has_children = has_children && control->follows_forks;
            remind_ns = now_ns + NS_PER_SECOND;
        }
        if (now_ns >= remind_ns) {
            text_print_line(stderr, "tracekit: the program has ended; recording its children until "
                                    "they do, or until Ctrl-C");
            remind_ns = INT64_MAX;
        }
        if (now_ns >= due_ns) {
            take_snapshots(collector);
            if (control->program)
                descriptors_watch_stderr(&error_pipe, control->program, now_ns);
            due_ns = now_ns + SNAPSHOT_NS - (now_ns - due_ns) % SNAPSHOT_NS;
        }
        if (has_children)
            channel_wait(&control->wakeups, wakeups, due_ns - now_ns);
    }
    finish_program(collector, program, status);
    control->recorder = 0;
    take_snapshots(collector);
    for (size_t i = 0; i < collector->tracees.count; i++)
        await_censuses(collector->tracees.items[i]);
    while (collector->tracees.count)
        finish_child(collector, collector->tracees.items[0],
                     launch_is_interrupted() ? TRACE_STOPPED : TRACE_VANISHED);
    array_free(&collector->tracees);
    g_clear_pointer(&collector->seen, g_hash_table_unref);
    return status;
}
