#include "tracer/process.h"

#include "tracer/children.h"
#include "tracer/hooks/heap.h"
#include "tracer/redirect.h"
#include "tracer/stacks/codes.h"
#include "tracer/stacks/images.h"
#include "tracer/stacks/tree.h"

struct process process;

static bool has_own_allocator;

/* Whether malloc() is defined ahead of this library's, which is by the executable. One that only
 * takes its address has an undefined symbol for it. */
static bool find_own_allocator(void) {
    Dl_info found, ours;
    const ElfW(Sym) *symbol = NULL;
    return dladdr1((void *)malloc, &found, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_shndx != SHN_UNDEF && dladdr(&process, &ours) &&
           found.dli_fbase != ours.dli_fbase;
}

static bool open_capture(void) {
    if (ring_open())
        return true;
    children_report(CHILD_WORKING);
    return false;
}

static void begin_sampling(void) {
    if (process.period_ns && thread_get())
        sampler_start(&self.thread->sampler);
}

/* No lock is held across a fork: other threads allocate while they hold locks that fork() takes
 * after any handler of this library's. So each table is whole at every step, or is dropped here. */
static void join_after_fork(void) {
    process.pid = getpid();
    self.id = 0;
    if (!ring_control()->follows_forks) {
        children_begin_fork();
    } else if (open_capture()) {
        tree_restart();
        images_restart();
        codes_restart();
        heap_restart();
        threads_restart();
        begin_sampling();
    }
}

static void join_eagerly(void) {
    process_join();
}

static void join_after_exec(void) {
    const struct shared_control *control = ring_find_control();
    if (!control)
        return;
    process.pid = getpid();
    pthread_atfork(NULL, NULL, join_eagerly);
    if (!children_begin_program() || !threads_start())
        return;
    images_start();
    redirect_symbols();
    has_own_allocator = !control->period_ns && find_own_allocator();
    if (control->period_ns)
        sampler_install();
    process.period_ns = control->period_ns;
    if (open_capture())
        begin_sampling();
}

static void run_busy(void (*join)(void)) {
    int saved = errno;
    thread_set_busy(true);
    join();
    thread_set_busy(false);
    errno = saved;
}

bool process_join(void) {
    if (self.busy)
        return false;
    if (ring_notice_fork())
        run_busy(join_after_fork);
    else if (!process.started && next_ready() && environ &&
             !atomic_exchange(&process.started, true))
        run_busy(join_after_exec);
    return ring_get() != NULL;
}

__attribute__((constructor)) static void start(void) {
    process_join();
}

/* Recording goes on, since later destructors still free. */
__attribute__((destructor)) static void note_exit(void) {
    if (getpid() != process.pid)
        return;
    struct channel_ring *ring = ring_get();
    if (!ring) {
        children_note_exit();
    } else if (!atomic_exchange(&ring->exited, true)) {
        thread_count_gaps();
        if (has_own_allocator && !ring_has_blocks())
            ring_count_gap(TRACE_GAP_ALLOCATOR, 1);
    }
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
