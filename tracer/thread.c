#include "tracer/thread.h"

#include "tracer/process.h"
#include "tracer/stacks/tree.h"
#include "tracer/transport/lock.h"

enum { NAME_BYTES = 16, KEYS_WITHOUT_MEMORY = 32 };

THREAD_LOCAL struct thread *thread_current;

static struct thread *_Atomic newest; /* changed under the ring's lock */
static pthread_key_t exit_key;

void threads_write_name(pid_t id, const char *name) {
    ring_write(&(struct trace_record){TRACE_THREAD_NAME, .numbers = {(uint64_t)id},
                                      .texts = {{name, strnlen(name, NAME_BYTES - 1)}}});
}

static void write_own_name(void) {
    char name[NAME_BYTES] = "";
    next.prctl(PR_GET_NAME, name);
    threads_write_name(self_id(), name);
}

/* A thread that ends while it is busy was taken out of the library by a jump that was not seen. */
void thread_count_gaps(void) {
    if (self.busy)
        ring_count_gap(TRACE_GAP_EVENTS, 1);
    if (thread_current && sampler_is_behind(&thread_current->sampler))
        ring_count_gap(TRACE_GAP_SAMPLES, 1);
}

/* Other destructors may still allocate, so the state stays the thread's until it is really gone. */
static void note_exit(void *state) {
    struct thread *thread = state;
    thread_count_gaps();
    if (ring_get())
        sampler_stop(&thread->sampler);
    thread->leaving = true;
}

bool threads_start(void) {
    return pthread_key_create(&exit_key, note_exit) == 0;
}

void threads_restart(void) {
    for (struct thread *thread = newest; thread; thread = thread->older) {
        thread->leaving = thread != thread_current;
        thread->id = thread->leaving ? 0 : self_id();
        thread->sampler.running = false;
        thread->sampler.is_watched = false;
        thread->sampler.owed_wall_ns = 0;
        thread->sampler.interrupted = NULL;
        thread->holds_lock = thread->is_resizing_unseen = false;
    }
    if (thread_current) {
        write_own_name();
        labels_write(&thread_current->labels);
    }
}

struct thread *threads_newest(void) {
    return newest;
}

void threads_stop_timers(void) {
    for (struct thread *thread = newest; thread; thread = thread->older) {
        if (thread->sampler.running)
            syscall(SYS_timer_delete, thread->sampler.timer);
        thread->sampler.running = false;
    }
}

const struct thread *threads_first_in(uintptr_t start, uintptr_t end) {
    const struct thread *first = NULL;
    for (const struct thread *thread = newest; thread; thread = thread->older)
        if ((uintptr_t)thread < end && (uintptr_t)(thread + 1) > start &&
            (!first || thread < first))
            first = thread;
    return first;
}

bool threads_were_resizing_unseen(void) {
    for (const struct thread *thread = newest; thread; thread = thread->older)
        if (thread->is_resizing_unseen)
            return true;
    return false;
}

static struct thread *find_unused(void) {
    for (struct thread *thread = newest; thread; thread = thread->older)
        if (thread->leaving && (!thread->id || tgkill(getpid(), thread->id, 0) != 0))
            return thread;
    struct thread *thread = pages_new(sizeof *thread);
    if (thread) {
        thread->older = newest;
        atomic_signal_fence(memory_order_seq_cst); /* another thread may fork at any moment */
        newest = thread;
    }
    return thread;
}

NOINLINE struct thread *thread_adopt(void) {
    if (!ring_lock())
        return NULL;
    struct thread *thread = find_unused();
    if (thread) {
        thread->id = self_id();
        thread->handle = pthread_self();
        thread->leaving = false;
        thread->stack.native.checkable = 0;
        thread->stack.shadow.count = thread->stack.shadow.unkept = 0;
        thread->labels.count = 0;
        write_own_name();
        labels_write(&thread->labels);
    } else {
        ring_abandon(CHANNEL_NO_MEMORY);
    }
    ring_unlock();
    thread_current = thread;
    lock_own_flag = thread ? &thread->holds_lock : NULL;
    self_set_state(THREAD_IN_ALLOCATOR); /* a high key takes memory */
    if (exit_key < KEYS_WITHOUT_MEMORY || !(process.is_attached && process.period_ns))
        pthread_setspecific(exit_key, thread); /* or else this may be a signal handler */
    self_set_state(THREAD_IN_LIBRARY);
    return thread;
}

void threads_note_name(pthread_t handle, const char *name) {
    if (self.busy)
        return;
    int saved = errno;
    self_set_busy(true);
    if (ring_lock()) {
        for (const struct thread *thread = newest; thread; thread = thread->older)
            if (!thread->leaving && pthread_equal(thread->handle, handle))
                threads_write_name(thread->id, name);
        ring_unlock();
    }
    self_set_busy(false);
    errno = saved;
}

NOINLINE uint32_t thread_node(struct thread *thread) {
    if (!thread->stack.is_composed) {
        struct hosted_frames hosted = python_is_readable() ? python_frames_hosted(&thread->python)
                                                           : (struct hosted_frames){0};
        stack_compose(&thread->stack, &hosted);
    }
    return tree_node(&thread->stack);
}
