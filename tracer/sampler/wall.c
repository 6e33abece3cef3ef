#include "tracer/sampler/wall.h"

#include "tracer/process.h"
#include "tracer/sampler/waits.h"
#include "tracer/thread.h"

/* With very many threads the rounds get rarer, so that they take at most this share of a core. */
enum { ROUND_SHARE = 20, MOST_NAP_NS = 100 * 1000 * 1000 };

static struct watcher {
    pthread_mutex_t lock;
    pid_t pid; /* of the process that has the watcher */
    size_t watched;
    pthread_t handle;
    atomic_uint is_ending;
    atomic_int holds;
} watcher = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pthread_key_t exit_key;

static bool is_wanted(void) {
    const struct channel_ring *ring = ring_get();
    return ring && ring->state == CHANNEL_OPEN && !watcher.is_ending;
}

static bool sleep_until(int64_t due_ns) {
    for (int64_t left_ns; is_wanted() && (left_ns = due_ns - clock_ns(CLOCK_MONOTONIC)) > 0;)
        channel_wait(&watcher.is_ending, 0, left_ns < MOST_NAP_NS ? left_ns : MOST_NAP_NS);
    return is_wanted();
}

static void *watch(void *began) {
    self_set_busy(true);
    next.prctl(PR_SET_NAME, "tracekit-wall");
    struct waits waits = {.holds = &watcher.holds};
    bool is_able = waits_open(&waits);
    for (int64_t last_ns = (int64_t)(intptr_t)began, gap_ns = process.period_ns;
         is_able && sleep_until(last_ns + gap_ns);) {
        int64_t now_ns = clock_ns(CLOCK_MONOTONIC), used_ns = cpu_time_ns();
        if (!process_is_paused() && !ring_is_outside_window())
            is_able = waits_sample(&waits, now_ns - last_ns);
        last_ns = now_ns;
        gap_ns = (cpu_time_ns() - used_ns) * ROUND_SHARE;
        gap_ns = gap_ns > process.period_ns ? gap_ns : process.period_ns;
    }
    ring_count_gap(TRACE_GAP_WAITS, !is_able);
    waits_close(&waits);
    return NULL;
}

static void start_watcher(void) {
    sigset_t all, before;
    sigfillset(&all);
    next.pthread_sigmask(SIG_SETMASK, &all, &before);
    watcher.is_ending = false;
    void *now = (void *)(intptr_t)clock_ns(CLOCK_MONOTONIC);
    watcher.pid = next.pthread_create(&watcher.handle, NULL, watch, now) == 0 ? getpid() : 0;
    ring_count_gap(TRACE_GAP_WAITS, !watcher.pid);
    next.pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void do_nothing(const void *unused) {
    (void)unused;
}

static void await_look(void) {
    ring_with_lock(do_nothing, NULL);
}

/* A process ends with its last thread, which must be the program's. */
static void note_exit(void *unused) {
    (void)unused;
    thread_current->sampler.is_watched = false;
    await_look();
    if (watcher.pid != getpid())
        return;
    pthread_mutex_lock(&watcher.lock);
    if (--watcher.watched == 0) {
        int state;
        watcher.is_ending = true;
        channel_wake(&watcher.is_ending);
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
        pthread_join(watcher.handle, NULL);
        pthread_setcancelstate(state, NULL);
    }
    pthread_mutex_unlock(&watcher.lock);
}

static void restart_after_fork(void) {
    watcher = (struct watcher){.lock = PTHREAD_MUTEX_INITIALIZER};
    wall_watch_self();
}

/* The handler comes after the allocator's, which has been used by now: a thread takes memory. */
static void prepare(void) {
    pthread_key_create(&exit_key, note_exit);
    next.free(next.malloc(1));
    pthread_atfork(NULL, NULL, restart_after_fork);
}

void wall_watch_self(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!ring_get() || !ring_control()->samples_waits || !thread_current)
        return;
    int saved = errno;
    pthread_once(&once, prepare);
    pthread_mutex_lock(&watcher.lock);
    if (watcher.watched++ == 0)
        start_watcher();
    pthread_mutex_unlock(&watcher.lock);
    pthread_setspecific(exit_key, &watcher);
    waits_note_self(&thread_current->sampler);
    errno = saved;
}

void wall_hold(void) {
    watcher.holds++;
    if (watcher.pid)
        await_look();
}

void wall_release(void) {
    watcher.holds--;
}
