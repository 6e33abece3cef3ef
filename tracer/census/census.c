#include "tracer/census/census.h"

#include "tracer/allocators/libraries.h"
#include "tracer/blocks.h"
#include "tracer/census/copy.h"
#include "tracer/process.h"

#include <sched.h>
#include <sys/wait.h>

enum { STACK_BYTES = 1 << 20, LAST_TRIES = 100, TRY_NAP_NS = 100 * 1000 };

/* Shared, so that the copy does not take its own stack for the program's memory. */
struct workspace {
    struct copy_order order;
    _Alignas(64) char relay_stack[STACK_BYTES / 16], stack[STACK_BYTES];
};

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static pid_t make_copy(struct workspace *space, int flags) {
    return clone(copy_run, space->stack + sizeof space->stack, CLONE_FILES | flags, &space->order);
}

static int relay(void *space) {
    return make_copy(space, SIGCHLD) < 0;
}

/* The copy must not be the program's child. It is made the collector's, or else an orphan, by a
 * relay that shares the program's memory and sends no signal when it ends. */
static bool start_copy(struct workspace *space) {
    int is_reaper = 0, status = 0;
    space->order.is_recorders_child = getppid() == ring_control()->recorder;
    if (space->order.is_recorders_child)
        return make_copy(space, CLONE_PARENT) > 0;
    if (getpid() == 1 || (next.prctl(PR_GET_CHILD_SUBREAPER, &is_reaper) == 0 && is_reaper))
        return false;
    pid_t pid = clone(relay, space->relay_stack + sizeof space->relay_stack,
                      CLONE_VM | CLONE_VFORK | CLONE_FILES, space);
    return pid > 0 && syscall(SYS_wait4, pid, &status, __WCLONE, NULL) == pid && status == 0;
}

/* With the ring's lock, so that the copy has just the blocks that the collector will know of. */
static bool start_census(struct channel_ring *ring, const ucontext_t *registers, bool is_last) {
    int64_t began_ns = now_ns();
    size_t block_room = ring->most_blocks + CHANNEL_RING_WORDS;
    int id;
    struct census_segment *segment = channel_create(census_segment_bytes(block_room), &id);
    struct workspace *space = next.mmap(NULL, sizeof *space, PROT_READ | PROT_WRITE,
                                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool is_started = segment && space != MAP_FAILED;
    if (is_started) {
        segment->flags = is_last ? TRACE_CENSUS_LAST : 0;
        space->order = (struct copy_order){
            segment,
            block_room,
            .walks_python = python_is(PYTHON_RUNNING),
            .has_all_blocks = !process.lacks_blocks,
            .has_other_allocator = allocators_are_present() || ring->has_linked_allocator,
            .misses_frees = ring->misses_frees || ring->gaps[TRACE_GAP_UNSEEN_FREES],
            .registers = *registers};
        is_started = start_copy(space);
    }
    if (is_started) {
        segment->pause_ns = (uint64_t)(now_ns() - began_ns);
        ring_write_census(id, block_room);
    }
    if (segment)
        shmdt(segment);
    if (space != MAP_FAILED)
        next.munmap(space, sizeof *space);
    return is_started;
}

/* False if another thread is inside realloc(), where a block's pointers are in no known block. */
static bool try_census(const ucontext_t *registers, bool is_last) {
    if (!ring_lock())
        return true;
    struct channel_ring *ring = ring_get();
    bool is_quiet = !blocks_are_resizing();
    if (ring && is_quiet && !ring->is_outside_window && (is_last || ring->census_is_due)) {
        bool ends_window = ring->window_is_ending;
        if (ring->lacks_memory)
            ring_count_gap(TRACE_GAP_CENSUS_SKIPPED, 1);
        else if (ring_is_sandboxed() || !start_census(ring, registers, is_last || ends_window))
            ring_count_gap(TRACE_GAP_CENSUS_FAILED, 1);
        ring->census_is_due = false;
        if (ends_window)
            ring->is_outside_window = true;
    }
    ring_unlock();
    return is_quiet;
}

static NOINLINE void take_with(const ucontext_t *registers, bool is_last) {
    int saved = errno;
    sigset_t all, before;
    sigfillset(&all);
    next.pthread_sigmask(SIG_SETMASK, &all, &before);
    self_set_busy(true);
    self_id();
    atomic_uint nothing = 0;
    int tries = 0;
    while (!try_census(registers, is_last) && is_last && ++tries < LAST_TRIES)
        channel_wait(&nothing, 0, TRY_NAP_NS);
    ring_count_gap(TRACE_GAP_CENSUS_FAILED, tries == LAST_TRIES);
    self_set_busy(false);
    next.pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved;
}

/* The registers are kept off the stack, where a large frame would cover stale pointers. */
NOINLINE void census_take(bool is_last) {
    if (self.busy || !process.takes_censuses || (python_is(PYTHON_RUNNING) && !python.has_gil()))
        return;
    self_set_busy(true);
    struct thread *thread = thread_get();
    self_set_busy(false);
    if (!thread)
        return;
    unwind_save_context(&thread->stack.context);
    take_with(&thread->stack.context, is_last);
    __asm__ volatile(""); /* a tail call would end the frame that the context describes */
}
