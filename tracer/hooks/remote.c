/* What a recorder has a thread call, to attach, to leave, or for a census of an idle process. The
 * thread is at a safe point, with its signals blocked. */
#include "tracer/transport/remote.h"
#include "tracer/census/census.h"
#include "tracer/divert.h"
#include "tracer/hooks/handlers.h"
#include "tracer/hooks/python.h"
#include "tracer/join.h"
#include "tracer/sampler/attached.h"
#include "tracer/tasks.h"

/* The program's calls and handlers are put back even if a thread is stuck in the library. */
static enum remote_answer detach(void) {
    attached_count_gaps();
    bool is_seized = ring_seize();
    attached_stop_timers();
    if (is_seized) {
        join_detached();
        ring_unlock();
    }
    python_hooks_remove();
    handlers_wrap_all(false);
    divert_end();
    return is_seized ? REMOTE_DONE : REMOTE_IS_STALLED;
}

static int look_for_python(struct dl_phdr_info *image, size_t size, void *unused) {
    (void)size, (void)unused;
    python_examine(image);
    return 0;
}

static void add_task(struct task_status *task) {
    threads_write_name(task->id, task->name);
    if (task->id == gettid())
        task->blocked = ring_control()->borrowed_mask;
    if (process.period_ns)
        attached_start_timer(task);
}

static enum remote_answer begin_recording(const struct shared_control *control) {
    if (!ring_seize())
        return REMOTE_IS_STALLED;
    join_prepare_attached(control);
    python_hooks_attach();
    if (control->period_ns)
        attached_claim_signal();
    bool has_joined = join_attached();
    if (has_joined)
        tasks_visit(add_task);
    ring_unlock();
    if (has_joined && !control->period_ns)
        handlers_wrap_all(true);
    return has_joined ? REMOTE_DONE : REMOTE_NO_RING;
}

/* Nothing is recorded until every call comes here, or a block could be freed unseen. */
static enum remote_answer attach(int control_id) {
    if (!divert_prepare())
        return REMOTE_IS_PRELOADED;
    if (ring_is_read())
        return REMOTE_IS_RECORDED;
    if (ring_control() && ring_control()->magic && detach() != REMOTE_DONE) /* one was killed */
        return REMOTE_IS_STALLED;
    const struct shared_control *control = ring_use_control(control_id);
    if (!control)
        return REMOTE_NO_CONTROL;
    process.is_attached = true;
    divert_each_binary(look_for_python, NULL);
    join_watch_forks();
    enum remote_answer answer = divert_begin() ? begin_recording(control) : REMOTE_IS_SEALED;
    if (answer != REMOTE_DONE)
        detach();
    return answer;
}

/* A thread that waits can take Python's GIL as a callback does, unless it is waiting for just that:
 * the GIL is among the interpreter's variables. */
static void take_census(uintptr_t waits_on) {
    if (!python_is(PYTHON_RUNNING) || python.has_gil()) {
        census_take(true);
        return;
    }
    int (*take_gil)(void) = (__typeof__(take_gil))python_symbol("PyGILState_Ensure");
    void (*drop_gil)(int) = (__typeof__(drop_gil))python_symbol("PyGILState_Release");
    if (!waits_on || range_has(python.interpreter, waits_on) ||
        range_has(python.program, waits_on) || !take_gil || !drop_gil || python.is_finalizing() ||
        !python.this_thread())
        return;
    int state = take_gil();
    census_take(true);
    drop_gil(state);
}

/* Two recorders may come at once, in two threads. The child of a fork has neither. */
static enum remote_answer change_recorder(enum remote_request request, int control_id) {
    static _Atomic pid_t changing;
    if (atomic_exchange(&changing, getpid()) == getpid())
        return REMOTE_IS_RECORDED;
    self_set_state(THREAD_IN_ALLOCATOR);
    enum remote_answer answer = request == REMOTE_ATTACH       ? attach(control_id)
                                : ring_has_control(control_id) ? detach()
                                                               : REMOTE_DONE;
    self_set_state(THREAD_IN_PROGRAM);
    changing = 0;
    return answer;
}

EXPORT long tracekit_remote(long request, uintptr_t argument);

long tracekit_remote(long request, uintptr_t argument) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    join_recording(); /* it may not have noticed a fork */
    enum remote_answer answer = REMOTE_DONE;
    if (request == REMOTE_CENSUS)
        take_census(argument);
    else
        answer = change_recorder((enum remote_request)request, (int)argument);
    pthread_setcancelstate(cancel_state, NULL);
    return answer;
}
