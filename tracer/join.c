#include "tracer/join.h"

#include "tracer/allocators/functions.h"
#include "tracer/allocators/heaps.h"
#include "tracer/blocks.h"
#include "tracer/census/census.h"
#include "tracer/children.h"
#include "tracer/picks.h"
#include "tracer/redirect.h"
#include "tracer/sampler/sampler.h"
#include "tracer/sampler/wall.h"
#include "tracer/stacks/codes.h"
#include "tracer/stacks/images.h"
#include "tracer/stacks/tree.h"

static atomic_bool is_started;
static bool has_own_allocator, is_redirected, is_bound = true;

/* Whether malloc() is defined ahead of this library's, which is by the executable. One that only
 * takes its address has an undefined symbol for it. */
static bool find_own_allocator(void) {
    Dl_info found, ours;
    const ElfW(Sym) *symbol = NULL;
    return dladdr1((void *)malloc, &found, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_shndx != SHN_UNDEF && dladdr(&process, &ours) &&
           found.dli_fbase != ours.dli_fbase;
}

/* Without its functions, another allocator's blocks would be missing, or would look leaked. */
static void find_allocators(void) {
    is_bound = allocators_bind(allocator_hooks, ALLOCATOR_HOOKS);
    heaps_start();
    has_own_allocator = find_own_allocator();
}

static bool open_capture(void) {
    /* First, since other threads may write as soon as there is a ring. */
    picks_restart(ring_control()->sample_bytes);
    process.lacks_blocks |= picks.period_bytes != 0;
    if (!ring_open()) {
        children_report(CHILD_WORKING);
        return false;
    }
    python_describe();
    labels_write_test();
    ring_count_gap(TRACE_GAP_DIRECT_CALLS, !is_redirected && !process.period_ns);
    ring_count_gap(TRACE_GAP_ALLOCATOR_LIBRARY, !is_bound);
    return true;
}

static void begin_sampling(void) {
    if (process.period_ns && thread_get())
        sampler_start(&thread_current->sampler);
}

static void restart_tables(void) {
    tree_restart();
    images_restart();
    codes_restart();
    python_lines_restart();
    blocks_restart();
}

/* No lock is held across a fork: other threads allocate while they hold locks that fork() takes
 * after any handler of this library's. So each table is whole at every step, or is dropped here. */
static void join_after_fork(void) {
    process.pid = getpid();
    self.id = 0;
    picks_restart(0);
    if (!ring_control()->follows_forks) {
        children_begin_fork();
        if (process.is_attached) /* it may be attached to in its turn */
            threads_restart();
    } else if (open_capture()) {
        process.lacks_blocks = true;
        restart_tables();
        threads_restart();
        begin_sampling();
    }
}

static void join_eagerly(void) {
    join_recording();
}

void join_watch_forks(void) {
    static bool is_watching;
    is_watching = is_watching || pthread_atfork(NULL, NULL, join_eagerly) == 0;
}

static void take_settings(const struct shared_control *control) {
    process.traces_python_allocators = control->traces_python_allocators;
    process.takes_censuses = control->takes_censuses;
    process.is_all_native = control->is_all_native;
    process.lacks_blocks = control->starts_late;
    labels_inherit_test();
}

static void join_after_exec(void) {
    const struct shared_control *control = ring_find_control();
    if (!control)
        return;
    process.pid = getpid();
    join_watch_forks();
    if (!children_begin_program() || !threads_start())
        return;
    take_settings(control);
    images_start(python_examine);
    if (!control->period_ns)
        find_allocators();
    is_redirected = redirect_symbols();
    if (control->period_ns)
        sampler_install();
    process.period_ns = control->period_ns;
    if (open_capture())
        begin_sampling();
}

void join_prepare_attached(const struct shared_control *control) {
    process.pid = getpid();
    is_redirected = true;
    children_begin_attached();
    take_settings(control);
    restart_tables();
    images_forget_all();
    images_start(python_examine);
    heaps_start();
    picks_restart(control->sample_bytes); /* Python's hooks go by it */
    process.period_ns = control->period_ns;
}

bool join_attached(void) {
    static bool has_key;
    has_key = has_key || threads_start();
    return has_key && open_capture();
}

void join_detached(void) {
    process.period_ns = 0;
    picks_restart(0);
    tree_restart();
    python_lines_restart();
    ring_let_go();
}

static void run_busy(void (*join)(void)) {
    int saved = errno;
    self_set_busy(true);
    join();
    self_set_busy(false);
    errno = saved;
}

NOINLINE bool join_recording(void) {
    if (self.busy)
        return false;
    if (ring_notice_fork())
        run_busy(join_after_fork);
    else if (!is_started && next_ready() && environ && !atomic_exchange(&is_started, true))
        run_busy(join_after_exec);
    return ring_get() != NULL;
}

__attribute__((constructor)) static void start(void) {
    join_recording();
    wall_watch_self();
}

/* Not for _exit(), which may come while the loader is at work. */
static void count_late_allocators(void) {
    if (ring_get() && !process.period_ns && getpid() == process.pid)
        ring_count_gap(TRACE_GAP_ALLOCATOR_LIBRARY, allocators_came_late());
}

/* Recording goes on, since later destructors still free. */
__attribute__((destructor)) static void finish(void) {
    count_late_allocators();
    join_note_exit();
}

void join_note_exit(void) {
    if (getpid() != process.pid)
        return;
    struct channel_ring *ring = ring_get();
    if (!ring) {
        children_note_exit();
    } else if (!atomic_exchange(&ring->exited, true)) {
        census_take(true);
        thread_count_gaps();
        if (has_own_allocator && !ring_has_blocks() && !picks_have_drawn())
            ring_count_gap(TRACE_GAP_ALLOCATOR, 1);
    }
}

NOINLINE bool join_outlasts_python(void) {
    if (!python.is_program) {
        python_set_running(false);
        return true;
    }
    if (!python.has_gil())
        return true;
    finish();
    ring_abandon(CHANNEL_FINISHED);
    return false;
}
