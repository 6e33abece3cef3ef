#include "tracer/sampler/sampler.h"

#include "tracer/process.h"
#include "tracer/sampler/sampled_stack.h"
#include "tracer/sampler/signal.h"
#include "tracer/thread.h"

/* With the ring's lock. If Python's frames are in the midst of a change, the next signal has the
 * time; but only once, in case they stay so. */
static bool write_sample(struct thread *thread, int64_t count, bool is_unwound) {
    struct sampler *sampler = &thread->sampler;
    struct sampled_stack sampled = sampled_stack_begin(thread, thread->handle);
    sampler->was_torn = !sampled.is_whole && !sampler->was_torn;
    if (sampler->was_torn)
        return false;
    if (sampled.needs_native && !is_unwound)
        stack_unwind(&thread->stack, sampler->interrupted, true);
    ring_write_thread(thread->id);
    uint32_t node = sampled_stack_node(thread, &sampled);
    ring_write(&(struct trace_record){
        TRACE_SAMPLE, .numbers = {node, (uint64_t)count, (uint64_t)(count * process.period_ns)}});
    int64_t wall_ns = atomic_exchange(&sampler->owed_wall_ns, 0);
    if (wall_ns)
        ring_write(&(struct trace_record){TRACE_WALL_SAMPLE, .numbers = {node, (uint64_t)wall_ns}});
    return true;
}

/* The kernel looks at CPU timers only on its own ticks, so one signal may stand for several
 * periods. The handler's own time is left out, so the program gets on however deep its stack. */
static void take_sample(void) {
    struct thread *thread = thread_current;
    struct sampler *sampler = &thread->sampler;
    if (!sampler->has_sampled && thread->id != process.pid)
        sampler_inherit(sampler);
    sampler->has_sampled = true;
    int64_t began_ns = cpu_time_ns(), period_ns = process.period_ns;
    if (!period_ns) /* an attached recorder has just left */
        return;
    int64_t count = (began_ns - sampler->counted_ns + period_ns / 2) / period_ns;
    if (count <= 0)
        return;
    sampler->counted_ns += count * period_ns;
    const struct channel_ring *ring = ring_get();
    if (ring && ring->state == CHANNEL_CLOSED)
        sampler_stop(sampler);
    if (process_is_paused() || ring_is_outside_window())
        return;
    /* Where they are sure to be needed, the native frames are found outside the lock. */
    bool is_unwound = process.is_all_native || !python_is_readable();
    if (is_unwound)
        stack_unwind(&thread->stack, sampler->interrupted, true);
    if (ring_lock()) {
        if (process.period_ns && !write_sample(thread, count, is_unwound))
            sampler->counted_ns -= count * period_ns;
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
    sampler->interrupted = NULL;
}

void sampler_on_signal(int number, siginfo_t *info, void *context) {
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
    signals_claim(sampler_on_signal);
}
