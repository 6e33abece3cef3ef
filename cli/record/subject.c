#include "cli/record/subject.h"

#include "base/quantity.h"
#include "base/text.h"
#include "cli/record/proc.h"

enum { FLUSH_BYTES = 1 << 17, MOST_COMMAND_BYTES = 1 << 16 };
#define FLUSH_NS (50 * NS_PER_MS)

int64_t subject_clock_ns(void) {
    return g_get_monotonic_time() * 1000;
}

static uint64_t parent_of(pid_t pid) {
    pid_t parent = proc_status(pid).parent;
    return parent == getpid() ? 0 : (uint64_t)parent;
}

struct subject *subject_new(pid_t pid, struct writer *writer, const struct channel_lobby *lobby) {
    struct subject *subject = memory_new(struct subject, 1);
    *subject = (struct subject){.pid = pid,
                                .writer = *writer,
                                .statm_fd = proc_open(pid, "statm"),
                                .began_ns = subject_clock_ns()};
    *writer = (struct writer){0};
    const uint32_t version = GUINT32_TO_LE(TRACE_VERSION);
    writer_add_bytes(&subject->writer, TRACE_MAGIC, TRACE_MAGIC_BYTES);
    writer_add_bytes(&subject->writer, &version, sizeof version);
    struct trace_record run = {
        TRACE_RUN, .numbers = {lobby->period_ns ? TRACE_HAS_CPU : TRACE_HAS_HEAP, (uint64_t)pid,
                               parent_of(pid), (uint64_t)g_get_real_time() * 1000,
                               (uint64_t)lobby->period_ns}};
    writer_add_record(&subject->writer, &run);
    return subject;
}

static void close_ring(struct subject *subject) {
    struct channel_ring *ring = g_steal_pointer(&subject->ring);
    if (!ring)
        return;
    subject->exited = ring->exited;
    for (size_t i = 0; i < TRACE_GAPS; i++)
        subject->gaps.counts[i] += ring->gaps[i];
    ring->state = CHANNEL_CLOSED;
    channel_wake(&ring->state);
    channel_wake(&ring->tail);
    shmdt(ring);
}

static void end_capture(struct subject *subject, enum trace_ending how, int value) {
    const char *reason = subject->stop_reason ? subject->stop_reason : "";
    int64_t ended_ns = subject->ended_ns ? subject->ended_ns : subject_clock_ns();
    uint64_t time_ns = (uint64_t)(ended_ns - subject->began_ns);
    close_ring(subject);
    gaps_write(&subject->gaps, &subject->writer);
    writer_add_record(&subject->writer,
                      &(struct trace_record){TRACE_END, .numbers = {time_ns, how, (uint64_t)value},
                                             .texts = {{reason, strlen(reason)}}});
    writer_flush(&subject->writer);
}

static void stop(struct subject *subject, const char *reason) {
    text_print_line(stderr, "tracekit: warning: %s. Process %d goes on without being recorded.",
                    reason, subject->pid);
    subject->stop_reason = reason;
    end_capture(subject, TRACE_STOPPED, 0);
}

static void flush(struct subject *subject) {
    writer_flush(&subject->writer);
    subject->flushed_ns = subject_clock_ns();
    if (writer_has_failed(&subject->writer) && !subject->stop_reason)
        stop(subject, subject->writer.failure.message);
}

void subject_drain(struct subject *subject) {
    struct channel_ring *ring = subject->ring;
    if (!ring)
        return;
    unsigned state = ring->state, head = ring->head, tail = ring->tail;
    size_t size = head - tail, start = tail % CHANNEL_RING_BYTES;
    if (size > CHANNEL_RING_BYTES) {
        stop(subject, "the program overwrote the recorder's memory");
        return;
    }
    size_t before_edge = MIN(size, CHANNEL_RING_BYTES - start);
    writer_add_bytes(&subject->writer, ring->bytes + start, before_edge);
    writer_add_bytes(&subject->writer, ring->bytes, size - before_edge);
    ring->tail = head;
    if (size)
        channel_wake(&ring->tail);
    if (state == CHANNEL_NO_MEMORY)
        stop(subject, "the recorder ran out of memory");
    else if (state == CHANNEL_STALLED)
        stop(subject, "a thread stayed suspended inside the recorder");
    else if (subject->writer.pending.count >= FLUSH_BYTES)
        flush(subject);
}

void subject_begin_program(struct subject *subject, struct channel_ring *ring, int ring_id) {
    subject_drain(subject);
    close_ring(subject);
    subject->gaps.counts[TRACE_GAP_EXEC] = 0; /* that exec has kept the library */
    subject->ring = ring;
    subject->ring_id = ring_id;
    if (subject->stop_reason) {
        close_ring(subject);
        return;
    }
    g_autofree char *arguments = g_malloc(MOST_COMMAND_BYTES);
    size_t size = proc_read(subject->pid, "cmdline", arguments, MOST_COMMAND_BYTES);
    writer_add_record(&subject->writer,
                      &(struct trace_record){TRACE_PROGRAM, .texts = {{arguments, size}}});
    ring->state = CHANNEL_OPEN;
    channel_wake(&ring->state);
    flush(subject);
}

bool subject_snapshot(struct subject *subject) {
    char statm[128] = "", *rest = statm;
    bool has_memory = pread(subject->statm_fd, statm, sizeof statm - 1, 0) > 0 &&
                      g_ascii_strtoull(statm, &rest, 10) > 0;
    if (subject->ring && channel_is_deserted(subject->ring_id)) {
        subject_drain(subject);
        close_ring(subject);
    }
    /* A process whose main thread has left has a ring, but /proc shows no memory. */
    if (!has_memory && !subject->ring)
        return false;
    subject_drain(subject);
    if (subject->stop_reason)
        return true;
    int64_t now_ns = subject_clock_ns();
    uint64_t rss_bytes = g_ascii_strtoull(rest, NULL, 10) * (uint64_t)getpagesize();
    writer_add_record(
        &subject->writer,
        &(struct trace_record){TRACE_SNAPSHOT,
                               .numbers = {(uint64_t)(now_ns - subject->began_ns), rss_bytes}});
    if (now_ns - subject->flushed_ns >= FLUSH_NS)
        flush(subject);
    return true;
}

void subject_end(struct subject *subject) {
    subject_drain(subject);
    close_ring(subject);
    subject->ended_ns = subject_clock_ns();
    flush(subject);
}

int64_t subject_finish(struct subject *subject, enum trace_ending how, int value) {
    bool warned = subject->stop_reason != NULL;
    if (!warned && how == TRACE_EXITED && !subject->exited) {
        if (!subject->gaps.counts[TRACE_GAP_EXEC])
            text_print_line(
                stderr,
                "tracekit: warning: process %d left without exit(), or became a program "
                "that cannot be recorded, as after `env -i` or if it is static",
                subject->pid);
        how = TRACE_VANISHED;
    }
    if (!warned) {
        subject->stop_reason = how == TRACE_STOPPED ? "the recorder was interrupted" : NULL;
        end_capture(subject, how == TRACE_VANISHED && subject->exited ? TRACE_EXITED_CHILD : how,
                    value);
    }
    gaps_warn(&subject->gaps, subject->writer.path);
    writer_close(&subject->writer);
    if (!warned && writer_has_failed(&subject->writer))
        text_print_line(stderr, "tracekit: warning: %s", subject->writer.failure.message);
    int64_t size_bytes = subject->writer.size_bytes;
    if (subject->statm_fd >= 0)
        close(subject->statm_fd);
    g_free(subject);
    return size_bytes;
}
