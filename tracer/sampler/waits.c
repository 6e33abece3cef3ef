#include "tracer/sampler/waits.h"

#include "tracer/sampler/sampled_stack.h"
#include "tracer/unwind/bounds.h"
#include "tracer/unwind/waiting.h"

#include <fcntl.h>
#include <stdio.h>

enum standing { STANDING_RUNS, STANDING_WAITS, STANDING_HIDDEN };

struct wait_place {
    uintptr_t stack_pointer, address;
};

bool waits_open(struct waits *waits) {
    waits->tasks = !ring_is_sandboxed() && descriptors_leave()
                       ? open("/proc/self/task", O_PATH | O_DIRECTORY | O_CLOEXEC)
                       : -1;
    waits->scratch = pages_new(sizeof *waits->scratch);
    return waits->tasks >= 0 && waits->scratch;
}

/* The descriptor goes with the thread's table. */
void waits_close(struct waits *waits) {
    pages_free(waits->scratch, sizeof *waits->scratch);
}

void waits_note_self(struct sampler *sampler) {
    sampler->stack_end = bounds_readable_end((uintptr_t)__builtin_frame_address(0));
    pthread_getcpuclockid(pthread_self(), &sampler->clock);
    sampler->is_watched = true;
}

/* The file has "running", or numbers of which the last two are wanted. */
static enum standing find_place(const struct waits *waits, pid_t id, struct wait_place *place) {
    char name[32], text[256] = "";
    snprintf(name, sizeof name, "%d/syscall", id);
    int fd = openat(waits->tasks, name, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, text, sizeof text - 1) > 0;
    if (fd >= 0)
        close(fd);
    if (!is_read)
        return STANDING_HIDDEN;
    *place = (struct wait_place){0};
    for (char *at = strchr(text, ' '); at && *at == ' ';)
        *place = (struct wait_place){place->address, strtoul(at + 1, &at, 16)};
    return place->stack_pointer ? STANDING_WAITS : STANDING_RUNS;
}

/* An interpreter's calls point into the stack, and only the thread's own is sure to stay. */
static void copy_calls(struct shadow *to, const struct thread *thread, uintptr_t stack_pointer) {
    enum { MOST_STACK_BYTES = 16 << 20 };
    const struct shadow *from = &thread->stack.shadow;
    uintptr_t size = thread->sampler.stack_end - stack_pointer;
    to->count = 0;
    for (size_t i = 0, count = from->count; i < count && size < MOST_STACK_BYTES; i++) {
        to->calls[to->count] = from->calls[i];
        to->count += (uintptr_t)to->calls[to->count].frame - stack_pointer < size;
    }
}

/* With the ring's lock. The stack is true if the thread has not run since `used_ns`. */
static bool read_stack(struct waits *waits, struct thread *thread, struct wait_place place,
                       int64_t used_ns) {
    struct sampler *sampler = &thread->sampler;
    struct stack *stack = &waits->scratch->stack;
    struct sampled_stack sampled = sampled_stack_begin(waits->scratch, thread->handle);
    if (sampled.needs_native) {
        if (*waits->holds)
            return false;
        unwind_waiting(&stack->native, place.stack_pointer, place.address);
        stack->composed = 0;
        copy_calls(&stack->shadow, thread, place.stack_pointer);
    }
    if (clock_ns(sampler->clock) != used_ns)
        return false;
    sampler->wait =
        (struct wait){thread->id, used_ns, sampled_stack_node(waits->scratch, &sampled)};
    return true;
}

/* A thread that has not run since the last look is where it was. One that is in the sampler's
 * handler waits only for the lock. */
static bool sample(struct waits *waits, struct thread *thread, int64_t time_ns) {
    struct sampler *sampler = &thread->sampler;
    pid_t id = thread->id;
    int64_t used_ns = clock_ns(sampler->clock);
    bool is_known = sampler->wait.thread_id == id && sampler->wait.used_ns == used_ns;
    struct wait_place place = {0};
    enum standing standing = is_known               ? STANDING_WAITS
                             : sampler->interrupted ? STANDING_RUNS
                                                    : find_place(waits, id, &place);
    if (standing == STANDING_HIDDEN)
        return !sampler->is_watched || thread->id != id || !clock_ns(sampler->clock);
    if (standing == STANDING_WAITS && ring_lock()) {
        is_known = sampler->is_watched && thread->id == id &&
                   (is_known || read_stack(waits, thread, place, used_ns));
        if (is_known) {
            ring_write_thread(id);
            ring_write(&(struct trace_record){TRACE_WALL_SAMPLE,
                                              .numbers = {sampler->wait.node, (uint64_t)time_ns}});
        }
        ring_unlock();
    }
    if (!is_known)
        sampler->owed_wall_ns += time_ns;
    return true;
}

bool waits_sample(struct waits *waits, int64_t time_ns) {
    for (struct thread *thread = threads_newest(); thread; thread = thread->older)
        if (thread->sampler.is_watched && (ring_is_sandboxed() || !sample(waits, thread, time_ns)))
            return false;
    return true;
}
