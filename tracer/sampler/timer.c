#include "tracer/sampler/timer.h"

#include "tracer/process.h"
#include "tracer/sampler/signal.h"
#include "tracer/self.h"
#include "tracer/transport/ring.h"

#define NS_PER_SECOND INT64_C(1000000000)

/* Well over the time between the kernel's ticks, which is 10 ms at most. */
#define MOST_DELAY_NS (NS_PER_SECOND / 5)

int64_t cpu_time_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void sampler_use_signal_stack(const struct sampler *sampler) {
    stack_t current, ours = {.ss_sp = sampler->stacks + GUARD_BYTES, .ss_size = SIGNAL_STACK_BYTES};
    if (next.sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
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
    struct timespec period = {process.period_ns / NS_PER_SECOND, process.period_ns % NS_PER_SECOND};
    sampler->counted_ns = cpu_time_ns();
    sampler->running = prepare_stacks(sampler) && syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID,
                                                          &event, &sampler->timer) == 0;
    if (sampler->running)
        syscall(SYS_timer_settime, sampler->timer, 0, &(struct itimerspec){period, period}, NULL);
    else
        ring_count_gap(TRACE_GAP_SAMPLES, 1);
    signals_unblock();
}

void sampler_stop(struct sampler *sampler) {
    if (sampler->running)
        syscall(SYS_timer_delete, sampler->timer);
    sampler->running = false;
}

bool sampler_is_behind(const struct sampler *sampler) {
    return sampler->running &&
           cpu_time_ns() - sampler->counted_ns > 2 * process.period_ns + MOST_DELAY_NS;
}
