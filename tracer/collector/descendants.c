#include "tracer/collector/descendants.h"

#include "tracer/collector/proc.h"

enum {
    /* A helper that ends when its pipe from the program closes needs far less than this. */
    GRACE_US = 500 * 1000,
    GRACE_STEP_US = 5 * 1000,
    /* An ended process stays in the table at least this long, for reports that come late. */
    SWEEP_US = 10 * 1000 * 1000,
};

struct descendant {
    pid_t pid;
    uint64_t start_ticks;
    union child_report latest;
    bool has_joined, was_ended_at_sweep;
};

void descendants_init(struct descendants *descendants, struct shared_control *control,
                      int control_id) {
    *descendants = (struct descendants){.control = control,
                                        .control_id = control_id,
                                        .start_ticks = proc_status(getpid()).start_ticks,
                                        .swept_us = g_get_monotonic_time(),
                                        .by_pid = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

static struct descendant *find_or_add(struct descendants *descendants, pid_t pid) {
    struct descendant *child = g_hash_table_lookup(descendants->by_pid, GINT_TO_POINTER(pid));
    if (!child) {
        child = memory_new(struct descendant, 1);
        *child = (struct descendant){.pid = pid,
                                     .start_ticks = proc_status(pid).start_ticks,
                                     .latest = {.state = CHILD_SPAWNED}};
        g_hash_table_insert(descendants->by_pid, GINT_TO_POINTER(pid), child);
    }
    return child;
}

/* One in another pid namespace reports a number that here is an older process's. */
static bool is_running(const struct descendants *descendants, const struct descendant *child) {
    if (child->start_ticks < descendants->start_ticks)
        return false;
    struct proc_status status = proc_status(child->pid);
    return status.is_running && status.start_ticks == child->start_ticks;
}

static void take_report(struct descendants *descendants, union child_report report) {
    if (report.pid == descendants->control->program)
        return;
    struct descendant *child = find_or_add(descendants, (pid_t)report.pid);
    if (report.state != CHILD_SPAWNED && (child->latest.state == CHILD_SPAWNED ||
                                          (int32_t)(report.sequence - child->latest.sequence) > 0))
        child->latest = report;
}

static void count_ended(struct descendants *descendants, const struct descendant *child) {
    int64_t *counts = descendants->ended.counts;
    if (!descendants->control->follows_forks)
        counts[child->latest.state == CHILD_WORKING ? TRACE_GAP_WORKERS : TRACE_GAP_COMMANDS]++;
    else if (!child->has_joined && child->latest.state != CHILD_IDLE)
        counts[TRACE_GAP_NOT_JOINED]++;
    counts[TRACE_GAP_BUSY_COMMANDS] += child->latest.state == CHILD_BUSY_COMMAND;
}

/* Drops those that had ended by the sweep before, or with `at_once` all that have ended. */
static void sweep(struct descendants *descendants, bool at_once) {
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, descendants->by_pid);
    for (void *value; g_hash_table_iter_next(&walk, NULL, &value);) {
        struct descendant *child = value;
        bool has_ended = !is_running(descendants, child);
        if (has_ended && (at_once || child->was_ended_at_sweep)) {
            count_ended(descendants, child);
            g_hash_table_iter_remove(&walk);
        } else {
            child->was_ended_at_sweep = has_ended;
        }
    }
    descendants->swept_us = g_get_monotonic_time();
}

static void take_reports(struct descendants *descendants) {
    struct shared_control *control = descendants->control;
    unsigned first = descendants->reports_taken;
    for (unsigned i = 0;
         i < CHANNEL_REPORTS &&
         descendants->reports_taken + control->reports_dropped != control->reports_sent;
         i++) {
        _Atomic uint64_t *slot = &control->reports[(first + i) % CHANNEL_REPORTS];
        if (*slot) {
            take_report(descendants, (union child_report){.word = atomic_exchange(slot, 0)});
            descendants->reports_taken++;
        }
    }
}

void descendants_update(struct descendants *descendants) {
    take_reports(descendants);
    if (g_get_monotonic_time() - descendants->swept_us >= SWEEP_US)
        sweep(descendants, false);
}

void descendants_note_joined(struct descendants *descendants, pid_t pid) {
    find_or_add(descendants, pid)->has_joined = true;
}

void descendants_note_exec(struct descendants *descendants) {
    if (descendants->control->follows_forks)
        return;
    take_reports(descendants);
    sweep(descendants, true);
    int64_t *counts = descendants->ended.counts;
    counts[TRACE_GAP_COMMANDS] += counts[TRACE_GAP_WORKERS];
    counts[TRACE_GAP_WORKERS] = counts[TRACE_GAP_BUSY_COMMANDS] = 0;
}

GArray *descendants_list_forks(struct descendants *descendants) {
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    take_reports(descendants);
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, descendants->by_pid);
    for (void *value; g_hash_table_iter_next(&walk, NULL, &value);) {
        const struct descendant *child = value;
        if ((child->has_joined || child->latest.state == CHILD_IDLE ||
             child->latest.state == CHILD_WORKING) &&
            is_running(descendants, child))
            g_array_append_val(pids, child->pid);
    }
    return pids;
}

/* A child of a fork has the shared memory attached before it has said anything. */
static int64_t count_running(struct descendants *descendants) {
    bool is_deserted = channel_is_deserted(descendants->control_id);
    take_reports(descendants);
    int64_t count = 0;
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, descendants->by_pid);
    for (void *child; g_hash_table_iter_next(&walk, NULL, &child);)
        count += is_running(descendants, child);
    return MAX(count, !is_deserted);
}

void descendants_finish(struct descendants *descendants, struct gaps *gaps, bool program_goes_on) {
    bool seeks_daemons = !descendants->control->follows_forks && !program_goes_on;
    int64_t *counts = descendants->ended.counts, end_us = g_get_monotonic_time() + GRACE_US;
    while (seeks_daemons && (counts[TRACE_GAP_DAEMONS] = count_running(descendants)) &&
           g_get_monotonic_time() < end_us)
        g_usleep(GRACE_STEP_US);
    take_reports(descendants);
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, descendants->by_pid);
    for (void *child; g_hash_table_iter_next(&walk, NULL, &child);)
        if (!seeks_daemons || !is_running(descendants, child))
            count_ended(descendants, child);
    counts[TRACE_GAP_NOT_JOINED] += descendants->control->reports_dropped;
    for (size_t i = 0; i < TRACE_GAPS; i++)
        gaps->counts[i] += counts[i];
    g_clear_pointer(&descendants->by_pid, g_hash_table_unref);
}
