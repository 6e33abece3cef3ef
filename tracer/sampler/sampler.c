#include "tracer/sampler/sampler.h"

#include "tracer/hooks/signals.h"
#include "tracer/process.h"
#include "tracer/stacks/tree.h"

#define NS_PER_SECOND INT64_C(1000000000)

/* Well over the time between the kernel's ticks, which is 10 ms at most. */
#define MOST_DELAY_NS (NS_PER_SECOND / 5)

/* A coroutine's stack may have no room for a signal, so each thread gets an alternate stack, which
 * the program's SA_ONSTACK handlers share. A program's own alternate stack may have room for no
 * more than the signal, so the sample is taken on yet another. From the lowest address up: */
enum {
    GUARD_BYTES = 1 << 16,
    SIGNAL_STACK_BYTES = 1 << 20,
    SAMPLE_STACK_BYTES = 1 << 16,
    STACKS_BYTES = GUARD_BYTES + SIGNAL_STACK_BYTES + SAMPLE_STACK_BYTES,
};

static int64_t cpu_time_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* The kernel looks at CPU timers only on its own ticks, so one signal may stand for several
 * periods. The handler's own time is left out, so the program gets on however deep its stack. */
static void take_sample(void) {
    struct thread *thread = self.thread;
    struct sampler *sampler = &thread->sampler;
    int64_t began_ns = cpu_time_ns(), period_ns = process.period_ns;
    int64_t count = (began_ns - sampler->counted_ns + period_ns / 2) / period_ns;
    if (count <= 0)
        return;
    sampler->counted_ns += count * period_ns;
    if (process_is_paused())
        return;
    stack_take(&thread->stack, sampler->interrupted, true);
    if (ring_lock()) {
        ring_write_thread(thread->id);
        uint32_t node = tree_node(&thread->stack);
        ring_write(&(struct trace_record){
            TRACE_SAMPLE, .numbers = {node, (uint64_t)count, (uint64_t)(count * period_ns)}});
        ring_unlock();
    }
    sampler->counted_ns += cpu_time_ns() - began_ns;
}

static void take_sample_on_own_stack(struct sampler *sampler, ucontext_t *interrupted) {
    ucontext_t *context = &sampler->on_own_stack;
    sampler->interrupted = interrupted;
    getcontext(context);
    context->uc_link = &sampler->in_handler;
    context->uc_stack = (stack_t){.ss_sp = sampler->stacks + STACKS_BYTES - SAMPLE_STACK_BYTES,
                                  .ss_size = SAMPLE_STACK_BYTES};
    makecontext(context, take_sample, 0);
    swapcontext(&sampler->in_handler, context);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &process) {
        signals_pass_on(number, info, context);
    } else if (!self.busy && self.thread && ring_get()) {
        int saved = errno;
        thread_set_busy(true);
        take_sample_on_own_stack(&self.thread->sampler, context);
        thread_set_busy(false);
        errno = saved;
    }
}

void sampler_install(void) {
    signals_claim(on_signal);
}

static void use_signal_stack(const struct sampler *sampler) {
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
    use_signal_stack(sampler);
    return true;
}

/* The program does not see the sampler's stack, which comes back when it disables its own. */
EXPORT int sigaltstack(const stack_t *ss, stack_t *oss) {
    int result = NEXT(sigaltstack)(ss, oss);
    const struct sampler *sampler = self.thread ? &self.thread->sampler : NULL;
    if (result != 0 || !sampler || !sampler->stacks)
        return result;
    if (oss && oss->ss_sp == sampler->stacks + GUARD_BYTES)
        *oss = (stack_t){.ss_flags = SS_DISABLE};
    if (ss)
        use_signal_stack(sampler);
    return 0;
}

void sampler_start(struct sampler *sampler) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = &process};
    event._sigev_un._tid = thread_id();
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

struct launch {
    void *(*posix_start)(void *);
    thrd_start_t c11_start;
    void *argument;
};

/* NULL if the new thread is not to be sampled. */
static struct launch *launch_new(struct launch launch) {
    struct launch *copy =
        process_is_recorded() && process.period_ns ? next.malloc(sizeof launch) : NULL;
    if (copy)
        *copy = launch;
    return copy;
}

static struct launch begin_thread(struct launch *copy) {
    struct launch launch = *copy;
    next.free(copy);
    thread_set_busy(true);
    if (thread_get())
        sampler_start(&self.thread->sampler);
    thread_set_busy(false);
    return launch;
}

static void *run_posix_thread(void *copy) {
    struct launch launch = begin_thread(copy);
    return launch.posix_start(launch.argument);
}

static int run_c11_thread(void *copy) {
    struct launch launch = begin_thread(copy);
    return launch.c11_start(launch.argument);
}

EXPORT int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                          void *(*start_routine)(void *), void *arg) {
    struct launch *launch =
        launch_new((struct launch){.posix_start = start_routine, .argument = arg});
    if (!launch)
        return NEXT(pthread_create)(newthread, attr, start_routine, arg);
    int error = next.pthread_create(newthread, attr, run_posix_thread, launch);
    if (error)
        next.free(launch);
    return error;
}

EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg) {
    struct launch *launch = launch_new((struct launch){.c11_start = func, .argument = arg});
    if (!launch)
        return NEXT(thrd_create)(thr, func, arg);
    int result = next.thrd_create(thr, run_c11_thread, launch);
    if (result != thrd_success)
        next.free(launch);
    return result;
}
