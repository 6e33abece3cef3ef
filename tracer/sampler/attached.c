#include "tracer/sampler/attached.h"

#include "tracer/process.h"
#include "tracer/sampler/sampler.h"
#include "tracer/sampler/signal.h"
#include "tracer/thread.h"

#define NS_PER_SECOND INT64_C(1000000000)

/* Housekeeping threads, which often block every signal, use far less. */
#define MOST_UNSAMPLED_NS (NS_PER_SECOND / 5)

struct early_thread {
    clockid_t clock;
    int timer;       /* or -1 */
    int64_t used_ns; /* its CPU time at the start */
};

static struct pages threads;
static size_t count;
static pid_t owner;

/* As the kernel numbers the clocks of threads' CPU time. */
static clockid_t clock_of(pid_t id) {
    enum { ID_SHIFT = 3, OF_THREAD = 4, SCHEDULED_TIME = 2 };
    return (clockid_t)(~(unsigned)id << ID_SHIFT | OF_THREAD | SCHEDULED_TIME);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    bool is_timers = info->si_code == SI_TIMER && info->si_value.sival_ptr == &process;
    if (is_timers && !self.busy && !(thread_current && thread_current->sampler.running)) {
        int saved = errno;
        self_set_busy(true);
        struct thread *thread = thread_get();
        bool is_ready = thread && sampler_take_over(&thread->sampler, info->si_timerid,
                                                    1 + (int64_t)info->si_overrun);
        self_set_busy(false);
        errno = saved;
        if (!is_ready)
            return;
    }
    sampler_on_signal(number, info, context);
}

void attached_claim_signal(void) {
    owner = getpid();
    signals_claim(on_signal);
}

void attached_start_timer(const struct task_status *task) {
    if (!pages_reserve(&threads, (count + 1) * sizeof(struct early_thread))) {
        ring_count_gap(TRACE_GAP_SAMPLES, 1);
        return;
    }
    struct early_thread *thread = (struct early_thread *)threads.start + count++;
    *thread = (struct early_thread){clock_of(task->id), -1, clock_ns(clock_of(task->id))};
    bool is_deaf = task->blocked >> (SAMPLE_SIGNAL - 1) & 1 || task->awaits_signals;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = &process};
    event._sigev_un._tid = task->id;
    struct timespec period = {process.period_ns / NS_PER_SECOND, process.period_ns % NS_PER_SECOND};
    if (!is_deaf && syscall(SYS_timer_create, thread->clock, &event, &thread->timer) == 0)
        syscall(SYS_timer_settime, thread->timer, 0, &(struct itimerspec){period, period}, NULL);
}

void attached_count_gaps(void) {
    const struct early_thread *all = threads.start;
    for (size_t i = 0; owner == getpid() && i < count; i++)
        if (all[i].timer < 0 && clock_ns(all[i].clock) - all[i].used_ns > MOST_UNSAMPLED_NS)
            ring_count_gap(TRACE_GAP_SAMPLES, 1);
}

/* The kernel gives a timer's id out again only after 2^31 others, so ending one twice is harmless.
 * The child of a fork has none of these, and numbers its own anew. */
void attached_stop_timers(void) {
    const struct early_thread *all = threads.start;
    for (size_t i = 0; owner == getpid() && i < count; i++)
        if (all[i].timer >= 0)
            syscall(SYS_timer_delete, all[i].timer);
    count = 0;
    threads_stop_timers();
    signals_release();
}
