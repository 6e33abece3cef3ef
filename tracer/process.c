#include "tracer/process.h"

#include "tracer/codes.h"
#include "tracer/heap.h"
#include "tracer/images.h"
#include "tracer/redirect.h"
#include "tracer/tree.h"

struct process process;

static pid_t recorded_pid;
static THREAD_LOCAL struct { bool was_busy, holds_ring; } forking;

/* A followed child goes on with the tables, so none may be in mid-change. */
static void before_fork(void) {
    forking.was_busy = self.busy;
    thread_set_busy(true);
    forking.holds_ring = !forking.was_busy && ring_lock();
}

static void after_fork(void) {
    if (forking.holds_ring)
        ring_unlock();
    thread_set_busy(forking.was_busy);
}

static void begin_capture(void) {
    recorded_pid = getpid();
    if (process.period_ns && thread_get())
        sampler_start(&self.thread->sampler);
}

static void after_fork_in_child(void) {
    int saved = errno;
    after_fork();
    thread_set_busy(true);
    if (forking.holds_ring && ring_open()) {
        tree_restart();
        images_restart();
        codes_restart();
        heap_restart();
        threads_restart();
        begin_capture();
    }
    thread_set_busy(forking.was_busy);
    errno = saved;
}

static void join_recording(void) {
    const struct channel_lobby *lobby = ring_find_lobby();
    if (!lobby || !threads_start())
        return;
    images_start();
    redirect_symbols();
    if (lobby->period_ns)
        sampler_install();
    process.period_ns = lobby->period_ns;
    if (lobby->follows_forks)
        pthread_atfork(before_fork, after_fork, after_fork_in_child);
    if (ring_open())
        begin_capture();
}

__attribute__((constructor)) void process_start(void) {
    if (!next_ready() || !environ || atomic_exchange(&process.started, true))
        return;
    int saved = errno;
    thread_set_busy(true);
    join_recording();
    thread_set_busy(false);
    errno = saved;
}

/* Recording goes on, since later destructors still free. A child of vfork() shares the ring. */
__attribute__((destructor)) static void note_exit(void) {
    struct channel_ring *ring = ring_get();
    if (ring && getpid() == recorded_pid)
        ring->exited = true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
EXPORT void _exit(int status) {
    note_exit();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status) {
    _exit(status);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* These two leave by the C library's own _exit(). */
EXPORT void quick_exit(int status) {
    note_exit();
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

EXPORT int daemon(int nochdir, int noclose) {
    note_exit();
    return NEXT(daemon)(nochdir, noclose);
}

int tracekit_v1_recording(void) {
    return process_is_recorded();
}

void tracekit_v1_pause(void) {
    process.pauses++;
}

void tracekit_v1_resume(void) {
    unsigned pauses = process.pauses;
    while (pauses && !atomic_compare_exchange_weak(&process.pauses, &pauses, pauses - 1))
        continue;
}
