#include "tracer/sampler/timer.h"

#include "tracer/process.h"
#include "tracer/sampler/signal.h"
#include "tracer/self.h"
#include "tracer/transport/ring.h"

#define NS_PER_SECOND INT64_C(1000000000)

/* Well over the time between the kernel's ticks, which is 10 ms at most. */
#define MOST_DELAY_NS (NS_PER_SECOND / 5)

/* The kernel looks at a timer only on its ticks, so most threads that live a millisecond never get
 * a signal. What they leave goes to those that do, which are a fair sample of them. On average that
 * is one interval each; the limit keeps a run of bad luck from going to a single one. */
static _Atomic int64_t left_cpu_ns, left_wall_ns;
enum { MOST_INHERITED_INTERVALS = 16 };

int64_t clock_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t cpu_time_ns(void) {
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static struct timespec timespec_of(int64_t time_ns) {
    return (struct timespec){time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND};
}

static int64_t tick_ns(void) {
    struct timespec tick = {.tv_nsec = 1};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec;
}

/* So that a thread's first signal is as likely at any moment of its first period. */
static int64_t first_delay_ns(void) {
    int64_t ticks = process.period_ns / tick_ns();
    uint64_t random = (uint64_t)clock_ns(CLOCK_MONOTONIC) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return 1 + (ticks ? (int64_t)random % ticks * tick_ns() : 0);
}

static int64_t take_from(_Atomic int64_t *left_ns) {
    int64_t interval_ns = process.period_ns > tick_ns() ? process.period_ns : tick_ns();
    int64_t most_ns = MOST_INHERITED_INTERVALS * interval_ns, all_ns = atomic_exchange(left_ns, 0);
    int64_t taken_ns = all_ns < 0 ? 0 : all_ns < most_ns ? all_ns : most_ns;
    *left_ns += all_ns - taken_ns;
    return taken_ns;
}

void sampler_inherit(struct sampler *sampler) {
    sampler->counted_ns -= take_from(&left_cpu_ns);
    sampler->owed_wall_ns += take_from(&left_wall_ns);
}

void sampler_use_signal_stack(const struct sampler *sampler) {
    stack_t current, ours = {.ss_sp = sampler->stacks + GUARD_BYTES, .ss_size = SIGNAL_STACK_BYTES};
    if (!process.is_attached && next.sigaltstack(NULL, &current) == 0 &&
        current.ss_flags & SS_DISABLE)
        next.sigaltstack(&ours, NULL);
}

static bool prepare_stacks(struct sampler *sampler) {
    if (!sampler->stacks)
        sampler->stacks = pages_new(STACKS_BYTES);
    if (!sampler->stacks)
        return false;
    next.mprotect(sampler->stacks, GUARD_BYTES, PROT_NONE);
    sampler_use_signal_stack(sampler);
    return true;
}

void sampler_start(struct sampler *sampler) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = &process};
    event._sigev_un._tid = self_id();
    struct itimerspec times = {timespec_of(process.period_ns), timespec_of(first_delay_ns())};
    sampler->has_sampled = sampler->was_torn = false;
    sampler->counted_ns = cpu_time_ns();
    sampler->running = prepare_stacks(sampler) && syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID,
                                                          &event, &sampler->timer) == 0;
    if (sampler->running)
        syscall(SYS_timer_settime, sampler->timer, 0, &times, NULL);
    else
        ring_count_gap(TRACE_GAP_SAMPLES, 1);
    if (!process.is_attached)
        signals_unblock();
}

bool sampler_take_over(struct sampler *sampler, int timer, int64_t periods) {
    if (!ring_lock())
        return false;
    sampler->timer = timer;
    sampler->has_sampled = true; /* it inherits nothing */
    sampler->counted_ns = cpu_time_ns() - periods * process.period_ns;
    sampler->running = process.period_ns && prepare_stacks(sampler);
    ring_unlock();
    return sampler->running;
}

void sampler_stop(struct sampler *sampler) {
    if (sampler->running) {
        syscall(SYS_timer_delete, sampler->timer);
        int64_t cpu_ns = cpu_time_ns() - sampler->counted_ns;
        int64_t wall_ns = atomic_exchange(&sampler->owed_wall_ns, 0);
        if (!process_is_paused() && !ring_is_outside_window() && !sampler_is_behind(sampler)) {
            left_cpu_ns += cpu_ns;
            left_wall_ns += wall_ns;
        }
    }
    sampler->running = false;
}

bool sampler_is_behind(const struct sampler *sampler) {
    return sampler->running &&
           cpu_time_ns() - sampler->counted_ns > 2 * process.period_ns + MOST_DELAY_NS;
}
