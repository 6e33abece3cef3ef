#include "tracer/collector/tracee.h"

#include "base/quantity.h"
#include "base/text.h"
#include "tracer/collector/linked_allocator.h"
#include "tracer/collector/proc.h"

#include <sys/mman.h>

enum { FLUSH_BYTES = 1 << 20, MOST_COMMAND_BYTES = 1 << 16 };
#define FLUSH_NS (50 * NS_PER_MS)

int64_t tracee_clock_ns(void) {
    return g_get_monotonic_time() * 1000;
}

/* Since 1970. By one offset, so that processes that begin together have the same date. */
static int64_t date_of(int64_t time_ns) {
    static int64_t offset_ns;
    if (!offset_ns)
        offset_ns = g_get_real_time() * 1000 - tracee_clock_ns();
    return time_ns + offset_ns;
}

static uint64_t parent_of(pid_t pid) {
    pid_t parent = proc_status(pid).parent;
    return parent == getpid() ? 0 : (uint64_t)parent;
}

struct tracee *tracee_new(pid_t pid, struct writer *writer, const struct shared_control *control,
                          int64_t window_ns) {
    int64_t now_ns = tracee_clock_ns(), wait_ns = MAX(window_ns - now_ns, 0);
    struct tracee *tracee = memory_new(struct tracee, 1);
    *tracee = (struct tracee){.pid = pid,
                              .writer = *writer,
                              .statm_fd = proc_open(pid, "statm"),
                              .traces_heap = !control->period_ns,
                              .takes_censuses = control->takes_censuses,
                              .awaits_window = wait_ns > 0,
                              .began_ns = now_ns + wait_ns};
    *writer = (struct writer){0};
    const uint32_t version = GUINT32_TO_LE(TRACE_VERSION);
    writer_add_bytes(&tracee->writer, TRACE_MAGIC, TRACE_MAGIC_BYTES);
    writer_add_bytes(&tracee->writer, &version, sizeof version);
    struct trace_record run = {
        TRACE_RUN, .numbers = {control->period_ns ? TRACE_HAS_CPU : TRACE_HAS_HEAP, (uint64_t)pid,
                               pid == control->program ? 0 : parent_of(pid),
                               (uint64_t)date_of(tracee->began_ns), (uint64_t)control->period_ns}};
    run.numbers[0] |= control->samples_waits ? TRACE_HAS_WALL : 0;
    run.numbers[0] |= control->starts_late ? TRACE_STARTS_LATE : 0;
    writer_add_record(&tracee->writer, &run);
    tracee->drain.starts_late = control->starts_late;
    tracee->drain.censuses.sample_bytes = (int64_t)control->sample_bytes;
    if (control->sample_bytes)
        writer_add_record(
            &tracee->writer,
            &(struct trace_record){TRACE_HEAP_SAMPLING, .numbers = {control->sample_bytes}});
    return tracee;
}

static void close_ring(struct tracee *tracee) {
    struct channel_ring *ring = g_steal_pointer(&tracee->ring);
    if (!ring)
        return;
    tracee->exited = ring->exited;
    for (size_t i = 0; i < TRACE_GAPS; i++)
        tracee->gaps.counts[i] += ring->gaps[i];
    ring->is_outside_window = true;
    ring->state = CHANNEL_CLOSED;
    channel_wake(&ring->state);
    channel_wake(&ring->tail);
    shmdt(ring);
    live_free(&tracee->drain.live);
}

static void end_capture(struct tracee *tracee, enum trace_ending how, int value) {
    const char *reason = tracee->stop_reason ? tracee->stop_reason : "";
    int64_t ended_ns = tracee->ended_ns ? tracee->ended_ns : tracee_clock_ns();
    uint64_t time_ns = (uint64_t)MAX(ended_ns - tracee->began_ns, 0);
    close_ring(tracee);
    censuses_drop(&tracee->drain.censuses);
    tracee->gaps.counts[TRACE_GAP_CENSUS_FAILED] += tracee->drain.censuses.failed;
    tracee->gaps.counts[TRACE_GAP_UNSEEN_FREES] += tracee->drain.unseen_frees;
    gaps_write(&tracee->gaps, &tracee->writer);
    writer_add_record(&tracee->writer,
                      &(struct trace_record){TRACE_END, .numbers = {time_ns, how, (uint64_t)value},
                                             .texts = {{reason, strlen(reason)}}});
    writer_flush(&tracee->writer);
}

static void stop(struct tracee *tracee, const char *reason) {
    text_print_line(stderr, "tracekit: warning: %s. Process %d goes on without being recorded.",
                    reason, tracee->pid);
    tracee->stop_reason = reason;
    end_capture(tracee, TRACE_STOPPED, 0);
}

static void flush(struct tracee *tracee) {
    if (tracee->awaits_window)
        return;
    writer_flush(&tracee->writer);
    tracee->flushed_ns = tracee_clock_ns();
    if (writer_has_failed(&tracee->writer) && !tracee->stop_reason)
        stop(tracee, tracee->writer.failure.message);
}

void tracee_drain(struct tracee *tracee) {
    struct channel_ring *ring = tracee->ring;
    if (!ring)
        return;
    unsigned state = ring->state, head = ring->head;
    tracee->drain.now_ns = tracee_clock_ns() - tracee->began_ns;
    bool has_news = head != ring->tail;
    if (!drain_ring(&tracee->drain, ring, head, &tracee->writer)) {
        stop(tracee, "the program overwrote the recorder's memory");
        return;
    }
    if (has_news)
        channel_wake(&ring->tail);
    if (state == CHANNEL_FINISHED && !tracee->ended_ns)
        tracee->ended_ns = tracee_clock_ns();
    if (state == CHANNEL_NO_MEMORY)
        stop(tracee, "the recorder ran out of memory");
    else if (state == CHANNEL_STALLED)
        stop(tracee, "a thread stayed suspended inside the recorder");
    else if (state == CHANNEL_UNREAD)
        stop(tracee, "the recorder kept the process waiting for seconds");
    else if (tracee->writer.pending.count >= FLUSH_BYTES)
        flush(tracee);
}

void tracee_begin_program(struct tracee *tracee, struct channel_ring *ring, int ring_id) {
    tracee_drain(tracee);
    close_ring(tracee);
    tracee->gaps.counts[TRACE_GAP_EXEC] = 0; /* that exec has kept the library */
    censuses_drop(&tracee->drain.censuses);  /* the new program numbers its stacks anew */
    madvise(ring, sizeof *ring, MADV_DONTFORK);
    tracee->ended_ns = 0;
    tracee->drain.live.is_sparse = tracee->drain.censuses.sample_bytes != 0;
    tracee->drain.numbering.nodes = 0;
    tracee->ring = ring;
    tracee->ring_id = ring_id;
    if (tracee->stop_reason) {
        close_ring(tracee);
        return;
    }
    g_autofree char *arguments = g_malloc(MOST_COMMAND_BYTES);
    size_t size = proc_read(tracee->pid, "cmdline", arguments, MOST_COMMAND_BYTES);
    writer_add_record(&tracee->writer,
                      &(struct trace_record){TRACE_PROGRAM, .texts = {{arguments, size}}});
    ring->is_outside_window = tracee->awaits_window;
    ring->has_linked_allocator = tracee->traces_heap && linked_allocator_is_in(tracee->pid);
    tracee->gaps.counts[TRACE_GAP_ALLOCATOR] = ring->has_linked_allocator; /* of this program */
    ring->state = CHANNEL_OPEN;
    channel_wake(&ring->state);
    flush(tracee);
}

bool tracee_collect_censuses(struct tracee *tracee) {
    censuses_collect(&tracee->drain.censuses, &tracee->writer,
                     tracee_clock_ns() - tracee->began_ns);
    return tracee->drain.censuses.pending.count > 0;
}

bool tracee_snapshot(struct tracee *tracee) {
    char statm[128] = "", *rest = statm;
    bool has_memory = pread(tracee->statm_fd, statm, sizeof statm - 1, 0) > 0 &&
                      g_ascii_strtoull(statm, &rest, 10) > 0;
    if (tracee->ring && channel_is_deserted(tracee->ring_id)) {
        tracee_drain(tracee);
        close_ring(tracee);
    }
    /* A process whose main thread has left has a ring, but /proc shows no memory. */
    bool awaits_census = tracee_collect_censuses(tracee);
    if (!has_memory && !tracee->ring) {
        tracee->ended_ns = tracee->ended_ns ? tracee->ended_ns : tracee_clock_ns();
        return awaits_census;
    }
    tracee_drain(tracee);
    if (tracee->stop_reason || tracee->ended_ns)
        return true;
    int64_t now_ns = tracee_clock_ns();
    if (now_ns < tracee->began_ns)
        return true;
    if (tracee->awaits_window && tracee->ring)
        tracee->ring->is_outside_window = false;
    tracee->awaits_window = false;
    uint64_t rss_bytes = g_ascii_strtoull(rest, NULL, 10) * (uint64_t)getpagesize();
    writer_add_record(
        &tracee->writer,
        &(struct trace_record){TRACE_SNAPSHOT,
                               .numbers = {(uint64_t)(now_ns - tracee->began_ns), rss_bytes}});
    if (tracee->ring && tracee->takes_censuses)
        censuses_plan(&tracee->drain.censuses, tracee->ring, tracee->pid, now_ns - tracee->began_ns,
                      (int64_t)rss_bytes);
    if (now_ns - tracee->flushed_ns >= FLUSH_NS)
        flush(tracee);
    return true;
}

bool tracee_end_window(struct tracee *tracee) {
    struct channel_ring *ring = tracee->ring;
    if (!ring || !tracee->takes_censuses || ring->is_outside_window || ring->exited)
        return true;
    ring->window_is_ending = true;
    ring->census_is_due = true;
    return false;
}

void tracee_close_window(struct tracee *tracee) {
    tracee->gaps.counts[TRACE_GAP_CENSUS_FAILED] += !tracee_end_window(tracee);
    tracee->outlasts_window = tracee->ring != NULL;
    if (tracee->ring)
        tracee->ring->is_outside_window = true;
    if (!tracee->ended_ns)
        tracee->ended_ns = tracee_clock_ns();
}

void tracee_end(struct tracee *tracee) {
    tracee_drain(tracee);
    close_ring(tracee);
    if (!tracee->ended_ns)
        tracee->ended_ns = tracee_clock_ns();
    flush(tracee);
}

static void release(struct tracee *tracee) {
    if (tracee->statm_fd >= 0)
        close(tracee->statm_fd);
    g_free(tracee);
}

void tracee_discard(struct tracee *tracee) {
    writer_close(&tracee->writer);
    release(tracee);
}

int64_t tracee_finish(struct tracee *tracee, enum trace_ending how, int value) {
    bool warned = tracee->stop_reason != NULL;
    if (!warned && how == TRACE_EXITED && !tracee->exited) {
        if (!tracee->gaps.counts[TRACE_GAP_EXEC])
            text_print_line(
                stderr,
                "tracekit: warning: process %d left without exit(), or became a program "
                "that cannot be recorded, as after `env -i` or if it is static",
                tracee->pid);
        how = TRACE_VANISHED;
    }
    if (!warned) {
        tracee->stop_reason = how == TRACE_STOPPED ? "the recorder was interrupted" : NULL;
        end_capture(tracee, how == TRACE_VANISHED && tracee->exited ? TRACE_EXITED_CHILD : how,
                    value);
    }
    gaps_warn(&tracee->gaps, tracee->writer.path);
    writer_close(&tracee->writer);
    if (!warned && writer_has_failed(&tracee->writer))
        text_print_line(stderr, "tracekit: warning: %s", tracee->writer.failure.message);
    int64_t size_bytes = tracee->writer.size_bytes;
    release(tracee);
    return size_bytes;
}
