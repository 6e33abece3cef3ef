#include "tracer/transport/ring.h"

#include "tracer/self.h"
#include "tracer/transport/lock.h"

enum { NAP_NS = 100 * 1000 * 1000 };
#define MOST_WAIT_NS INT64_C(5000000000)

static struct channel_ring *_Atomic no_ring;
struct channel_ring *_Atomic *ring_current = &no_ring;

static struct shared_control *control;
static int control_id;
static atomic_bool is_sandboxed;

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
    bool has_blocks;
    int segment;
    atomic_bool waiting;
} writer;

/* A holder that the program keeps suspended, as a garbage collector may, ends the recording after
 * some seconds, so that the program does not hang. One that waits for the recorder does not. */
static bool keeps_waiting(int64_t *waited_ns) {
    if (writer.waiting)
        *waited_ns = 0;
    if (*waited_ns >= MOST_WAIT_NS)
        ring_abandon(CHANNEL_STALLED);
    return ring_get() != NULL;
}

bool ring_lock(void) {
    return ring_get() && lock_take(&writer.lock, keeps_waiting);
}

void ring_unlock(void) {
    lock_release(&writer.lock);
}

bool ring_is_sandboxed(void) {
    return is_sandboxed;
}

void ring_expect_sandbox(void) {
    is_sandboxed = true;
    if (self.busy || !ring_get())
        return;
    self_set_busy(true);
    lock_end_bias(&writer.lock, keeps_waiting);
    self_set_busy(false);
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
    return writer.has_blocks;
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
    memset(&writer, 0, sizeof writer);
    if (!is_sandboxed)
        lock_allow_bias(&writer.lock);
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
static NOINLINE bool find_room(struct channel_ring *ring) {
    enum { STRIDE_WORDS = CHANNEL_RING_WORDS / 16 };
    for (bool napped = false;;) {
        unsigned tail = ring->tail, used = writer.head - tail;
        if (ring->state != CHANNEL_OPEN || (napped && channel_is_deserted(writer.segment))) {
            ring_abandon(CHANNEL_CLOSED);
            return false;
        }
        if (used > CHANNEL_RING_WORDS / 4)
            channel_wake_recorder(control);
        writer.waiting = used + STRIDE_WORDS + CHANNEL_ENTRY_WORDS > CHANNEL_RING_WORDS;
        if (!writer.waiting)
            break;
        napped = channel_wait(&ring->tail, tail, NAP_NS);
    }
    writer.checked_until = writer.head + STRIDE_WORDS;
    return true;
}

/* Where the next entry goes; NULL once the ring is closed. */
static ALWAYS_INLINE uint64_t *begin_entry(struct channel_ring *ring) {
    if (!ring || (UNLIKELY((int)(writer.checked_until - writer.head) <= 0) && !find_room(ring)))
        return NULL;
    return ring->words + writer.head % CHANNEL_RING_WORDS;
}

static ALWAYS_INLINE void end_entry(struct channel_ring *ring, uint64_t *entry,
                                    enum channel_entry kind, uint64_t operand, size_t words) {
    entry[0] = (uint64_t)kind << CHANNEL_KIND_SHIFT | channel_operand(operand);
    writer.head += (unsigned)words;
    atomic_store_explicit(&ring->head, writer.head, memory_order_release);
}

NOINLINE void ring_write(const struct trace_record *record) {
    struct channel_ring *ring = ring_get();
    uint64_t *entry = begin_entry(ring);
    if (!entry)
        return;
    uint8_t *start = (uint8_t *)(entry + 1);
    size_t size = (size_t)(trace_put_record(start, record) - start);
    end_entry(ring, entry, CHANNEL_RECORD, size, 1 + (size + sizeof *entry - 1) / sizeof *entry);
}

void ring_write_thread(pid_t thread_id) {
    if (thread_id != writer.thread_id)
        ring_write(&(struct trace_record){TRACE_THREAD, .numbers = {(uint64_t)thread_id}});
    writer.thread_id = thread_id;
}

void ring_write_allocate(const void *block, size_t size, uint32_t node, enum trace_function from) {
    struct channel_ring *ring = ring_get();
    uint64_t *entry = begin_entry(ring), what = size << 8 | from;
    if (!entry)
        return;
    writer.has_blocks = true;
    if (UNLIKELY(size >= CHANNEL_SMALL_BYTES)) {
        entry[1] = what;
        entry[2] = node;
        end_entry(ring, entry, CHANNEL_ALLOCATE, (uintptr_t)block, 3);
    } else {
        entry[1] = what << 32 | node;
        end_entry(ring, entry, CHANNEL_SMALL, (uintptr_t)block, 2);
    }
}

void ring_write_free(const void *block) {
    struct channel_ring *ring = ring_get();
    uint64_t *entry = begin_entry(ring);
    if (entry)
        end_entry(ring, entry, CHANNEL_FREE, (uintptr_t)block, 1);
}

void ring_write_census(int segment_id, size_t block_room) {
    struct channel_ring *ring = ring_get();
    uint64_t *entry = begin_entry(ring);
    if (!entry)
        return;
    entry[1] = block_room;
    end_entry(ring, entry, CHANNEL_CENSUS, (uint64_t)segment_id, 2);
    channel_wake_recorder(control);
}
