#include "tracer/sampler/sampler.h"

#include "tracer/process.h"
#include "tracer/sampler/signal.h"
#include "tracer/thread.h"

/* The kernel looks at CPU timers only on its own ticks, so one signal may stand for several
 * periods. The handler's own time is left out, so the program gets on however deep its stack. */
static void take_sample(void) {
    struct thread *thread = thread_current;
    struct sampler *sampler = &thread->sampler;
    int64_t began_ns = cpu_time_ns(), period_ns = process.period_ns;
    int64_t count = (began_ns - sampler->counted_ns + period_ns / 2) / period_ns;
    if (count <= 0)
        return;
    sampler->counted_ns += count * period_ns;
    const struct channel_ring *ring = ring_get();
    if (ring && ring->state == CHANNEL_CLOSED)
        sampler_stop(sampler);
    if (process_is_paused() || ring_is_outside_window())
        return;
    stack_unwind(&thread->stack, sampler->interrupted, true);
    if (ring_lock()) {
        ring_write_thread(thread->id);
        uint32_t node = thread_node(thread);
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
    } else if (!self.busy && thread_current && ring_get()) {
        int saved = errno;
        self_set_busy(true);
        take_sample_on_own_stack(&thread_current->sampler, context);
        self_set_busy(false);
        errno = saved;
    }
}

void sampler_install(void) {
    signals_claim(on_signal);
}
