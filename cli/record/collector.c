#include "cli/record/collector.h"

#include "base/quantity.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "cli/record/descriptors.h"
#include "cli/record/launch.h"

#include <sys/wait.h>

#define SNAPSHOT_NS (10 * NS_PER_MS)

static struct subject *find(const struct collector *collector, pid_t pid) {
    for (size_t i = 0; i < collector->subjects.count; i++)
        if (collector->subjects.items[i]->pid == pid)
            return collector->subjects.items[i];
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

static struct subject *add(struct collector *collector, pid_t pid) {
    struct writer writer, *chosen = &writer;
    if (pid == collector->lobby->program && !collector->program_joined) {
        collector->program_joined = true;
        chosen = &collector->first;
    } else if (open_child_capture(collector, pid, &writer)) {
        descendants_note_joined(&collector->descendants, pid);
    } else {
        return NULL;
    }
    struct subject *subject = subject_new(pid, chosen, collector->lobby);
    array_push(&collector->subjects, subject);
    return subject;
}

static void admit(struct collector *collector, int ring_id) {
    struct shmid_ds status;
    struct channel_ring *ring =
        shmctl(ring_id, IPC_STAT, &status) == 0 ? channel_attach(ring_id, sizeof *ring) : NULL;
    if (!ring)
        return;
    struct subject *subject = find(collector, status.shm_cpid);
    if (subject && subject->pid == collector->lobby->program)
        descendants_note_exec(&collector->descendants);
    subject = subject ? subject : add(collector, status.shm_cpid);
    if (subject) {
        subject_begin_program(subject, ring, ring_id);
    } else {
        ring->state = CHANNEL_CLOSED;
        channel_wake(&ring->state);
        shmdt(ring);
    }
}

static void end(struct collector *collector, struct subject *subject) {
    size_t at = 0;
    while (collector->subjects.items[at] != subject)
        at++;
    collector->subjects.items[at] = array_last(&collector->subjects);
    collector->subjects.count--;
    subject_end(subject);
}

static void finish_child(struct collector *collector, struct subject *subject,
                         enum trace_ending how) {
    end(collector, subject);
    collector->children += subject_finish(subject, how, 0) > 0;
}

/* NULL if the program never joined. */
static struct subject *end_program(struct collector *collector) {
    struct subject *program = find(collector, collector->lobby->program);
    if (program)
        end(collector, program);
    descendants_update(&collector->descendants);
    collector->lobby->program = 0; /* its pid may now be given to another */
    return program;
}

/* Its capture ends only now, since it tells of the descendants that have none. */
static void finish_program(struct collector *collector, struct subject *program, int status) {
    descendants_finish(&collector->descendants, program ? &program->gaps : &(struct gaps){0});
    if (program && WIFEXITED(status))
        collector->size_bytes = subject_finish(program, TRACE_EXITED, WEXITSTATUS(status));
    else if (program)
        collector->size_bytes = subject_finish(program, TRACE_SIGNALLED, WTERMSIG(status));
}

static void take_snapshots(struct collector *collector) {
    for (size_t i = collector->subjects.count; i-- > 0;) {
        struct subject *subject = collector->subjects.items[i];
        if (!subject_snapshot(subject) && subject->pid != collector->lobby->program)
            finish_child(collector, subject, TRACE_VANISHED);
    }
}

static void serve(struct collector *collector) {
    for (size_t i = 0; i < CHANNEL_DOORS; i++)
        if (collector->lobby->doors[i])
            admit(collector, (int)atomic_exchange(&collector->lobby->doors[i], 0) - 1);
    for (size_t i = 0; i < collector->subjects.count; i++)
        subject_drain(collector->subjects.items[i]);
    descendants_update(&collector->descendants);
}

int collector_run(struct collector *collector) {
    struct channel_lobby *lobby = collector->lobby;
    collector->seen = g_hash_table_new(NULL, NULL);
    inputs_allow_many(); /* two for each live process; the program has kept the limit as it was */
    descendants_init(&collector->descendants, lobby, collector->lobby_id);
    struct error_pipe error_pipe = {0};
    struct subject *program = NULL; /* once it has ended */
    int status = 0;
    int64_t due_ns = subject_clock_ns() + SNAPSHOT_NS, remind_ns = INT64_MAX;
    for (bool has_children = true; lobby->program || (has_children && !launch_is_interrupted());) {
        unsigned bell = lobby->bell;
        serve(collector);
        has_children = launch_reap();
        int64_t now_ns = subject_clock_ns();
        if (lobby->program && launch_has_ended(&status)) {
            descriptors_restore_stderr(&error_pipe);
            program = end_program(collector);
            has_children = has_children && lobby->follows_forks;
            remind_ns = now_ns + NS_PER_SECOND;
        }
        if (now_ns >= remind_ns) {
            text_print_line(stderr, "tracekit: the program has ended; recording its children until "
                                    "they do, or until Ctrl-C");
            remind_ns = INT64_MAX;
        }
        if (now_ns >= due_ns) {
            take_snapshots(collector);
            if (lobby->program)
                descriptors_watch_stderr(&error_pipe, lobby->program, now_ns);
            due_ns = now_ns + SNAPSHOT_NS - (now_ns - due_ns) % SNAPSHOT_NS;
        }
        if (has_children)
            channel_wait(&lobby->bell, bell, due_ns - now_ns);
    }
    finish_program(collector, program, status);
    lobby->recorder = 0;
    take_snapshots(collector);
    while (collector->subjects.count)
        finish_child(collector, collector->subjects.items[0],
                     launch_is_interrupted() ? TRACE_STOPPED : TRACE_VANISHED);
    array_free(&collector->subjects);
    g_clear_pointer(&collector->seen, g_hash_table_unref);
    return status;
}
