#include "tracer/transport/ring.h"

#include "tracer/self.h"

enum { UNLOCKED, LOCKED, CONTENDED };
enum { SPINS = 100, NAP_NS = 100 * 1000 * 1000, MOST_NAPS = 50 };

static struct channel_ring *_Atomic no_ring;
struct channel_ring *_Atomic *ring_current = &no_ring;

static struct shared_control *control;
static int control_id;

/* Zeroed in the child of any kind of fork. */
static struct wiped {
    struct channel_ring *_Atomic ring;
    atomic_bool is_set_up;
} * wiped;

static struct writer {
    _Alignas(64) struct lock lock;
    unsigned head;
    unsigned checked_until; /* records that begin before this position have room */
    pid_t thread_id;
    uint64_t address;
    int segment;
    atomic_bool waiting;
} writer;

static bool lock_take_slowly(struct lock *lock) {
    for (int spin = 0; spin < SPINS; spin++) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
        if (atomic_load_explicit(&lock->state, memory_order_relaxed) == UNLOCKED &&
            atomic_compare_exchange_weak(&lock->state, &(unsigned){UNLOCKED}, LOCKED))
            return true;
    }
    for (int naps = 0; atomic_exchange(&lock->state, CONTENDED) != UNLOCKED;) {
        if (channel_wait(&lock->state, CONTENDED, NAP_NS))
            naps = writer.waiting ? 0 : naps + 1;
        if (naps == MOST_NAPS)
            ring_abandon(CHANNEL_STALLED);
        if (!ring_get())
            return false;
    }
    return true;
}

bool lock_take(struct lock *lock) {
    return ring_get() &&
           (atomic_compare_exchange_strong(&lock->state, &(unsigned){UNLOCKED}, LOCKED) ||
            lock_take_slowly(lock));
}

void lock_release(struct lock *lock) {
    if (atomic_exchange(&lock->state, UNLOCKED) == CONTENDED)
        channel_wake(&lock->state);
}

bool ring_lock(void) {
    return lock_take(&writer.lock);
}

void ring_unlock(void) {
    lock_release(&writer.lock);
}

void ring_with_lock(void (*work)(const void *), const void *argument) {
    if (self.busy)
        return;
    int saved = errno;
    self_set_busy(true);
    if (ring_lock()) {
        work(argument);
        ring_unlock();
    }
    self_set_busy(false);
    errno = saved;
}

void ring_abandon(enum channel_state reason) {
    struct channel_ring *ring = atomic_exchange(ring_current, NULL);
    if (ring)
        atomic_compare_exchange_strong(&ring->state, &(unsigned){CHANNEL_OPEN}, reason);
}

void ring_count_gap(enum trace_gap kind, int count) {
    struct channel_ring *ring = ring_get();
    if (ring)
        ring->gaps[kind] += count;
}

bool ring_has_blocks(void) {
    return writer.address != 0;
}

struct shared_control *ring_find_control(void) {
    const char *id = getenv(CHANNEL_VARIABLE);
    if (!id)
        return NULL;
    control_id = (int)strtol(id, NULL, 10);
    struct shared_control *found = channel_attach(control_id, sizeof *found);
    if (!found)
        return NULL;
    struct wiped *page = found->magic == CHANNEL_MAGIC ? pages_new(sizeof *page) : NULL;
    if (!page || madvise(page, sizeof *page, MADV_WIPEONFORK) != 0) {
        shmdt(found);
        return NULL;
    }
    page->is_set_up = true;
    wiped = page;
    ring_current = &page->ring;
    return control = found;
}

struct shared_control *ring_control(void) {
    return control;
}

bool ring_notice_fork(void) {
    return wiped && !wiped->is_set_up && !atomic_exchange(&wiped->is_set_up, true);
}

/* The segment's creator keeps its access when the owner changes. */
void ring_admit_user(uid_t user) {
    struct shmid_ds status;
    if (control && shmctl(control_id, IPC_STAT, &status) == 0) {
        status.shm_perm.uid = user;
        shmctl(control_id, IPC_SET, &status);
    }
}

/* kill() cannot tell: it finds a zombie, and nothing from another pid namespace. */
static bool recorder_is_alive(void) {
    int error = control->recorder ? pthread_mutex_trylock(&control->recorder_alive) : ESRCH;
    if (error == EOWNERDEAD) {
        control->recorder = 0;
        pthread_mutex_unlock(&control->recorder_alive);
    }
    return error == EBUSY;
}

static bool offer_ring(int segment) {
    for (size_t i = 0; i < CHANNEL_OFFERS; i++)
        if (atomic_compare_exchange_strong(&control->offered_rings[i], &(unsigned){0},
                                           (unsigned)segment + 1))
            return true;
    return false;
}

static bool recorder_answers(struct channel_ring *ring, int segment) {
    for (bool is_offered = false; ring->state == CHANNEL_OFFERED && recorder_is_alive();) {
        is_offered = is_offered || offer_ring(segment);
        channel_wake_recorder(control);
        channel_wait(&ring->state, CHANNEL_OFFERED, NAP_NS);
    }
    return ring->state == CHANNEL_OPEN;
}

bool ring_open(void) {
    writer = (struct writer){0};
    struct channel_ring *ring = channel_create(sizeof *ring, &writer.segment);
    if (!ring)
        return false;
    madvise(ring, sizeof *ring, MADV_DONTFORK);
    if (!recorder_answers(ring, writer.segment)) {
        shmdt(ring);
        return false;
    }
    *ring_current = ring;
    return true;
}

/* Looks at the recorder's side only a few times for each lap of the ring. */
static __attribute__((noinline)) bool find_room(struct channel_ring *ring) {
    enum { STRIDE_BYTES = CHANNEL_RING_BYTES / 16 };
    for (bool napped = false;;) {
        unsigned tail = ring->tail, used = writer.head - tail;
        if (ring->state != CHANNEL_OPEN || (napped && channel_is_deserted(writer.segment))) {
            ring_abandon(CHANNEL_CLOSED);
            return false;
        }
        if (used > CHANNEL_RING_BYTES / 4)
            channel_wake_recorder(control);
        writer.waiting = used + STRIDE_BYTES + CHANNEL_RECORD_BYTES > CHANNEL_RING_BYTES;
        if (!writer.waiting)
            break;
        napped = channel_wait(&ring->tail, tail, NAP_NS);
    }
    writer.checked_until = writer.head + STRIDE_BYTES;
    return true;
}

static ALWAYS_INLINE void put(const struct trace_record *record) {
    struct channel_ring *ring = ring_get();
    if (!ring || (UNLIKELY((int)(writer.checked_until - writer.head) <= 0) && !find_room(ring)))
        return;
    uint8_t *start = ring->bytes + writer.head % CHANNEL_RING_BYTES;
    uint8_t *end = trace_put_record(start, record), *edge = ring->bytes + CHANNEL_RING_BYTES;
    if (UNLIKELY(end > edge))
        memcpy(ring->bytes, edge, (size_t)(end - edge));
    writer.head += (unsigned)(end - start);
    atomic_store_explicit(&ring->head, writer.head, memory_order_release);
}

void ring_write(const struct trace_record *record) {
    put(record);
}

void ring_write_thread(pid_t thread_id) {
    if (thread_id != writer.thread_id)
        ring_write(&(struct trace_record){TRACE_THREAD, .numbers = {(uint64_t)thread_id}});
    writer.thread_id = thread_id;
}

static uint64_t step_to(const void *block) {
    uint64_t step = trace_address_step(writer.address, (uintptr_t)block);
    writer.address = (uintptr_t)block;
    return step;
}

__attribute__((flatten)) void ring_write_allocate(const void *block, size_t size, uint32_t node,
                                                  enum trace_function from) {
    put(&(struct trace_record){TRACE_ALLOCATE, .numbers = {step_to(block), size, node, from}});
}

__attribute__((flatten)) void ring_write_free(const void *block) {
    put(&(struct trace_record){TRACE_FREE, .numbers = {step_to(block)}});
}
