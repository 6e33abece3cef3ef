#include "tracer/transport/ring.h"

#include "tracer/self.h"
#include "tracer/transport/lock.h"

enum { NAP_NS = 100 * 1000 * 1000 };
/* A process that was attached to has not been started to wait for a recorder. */
#define MOST_UNREAD_NS INT64_C(3000000000)
#define MOST_WAIT_NS INT64_C(5000000000)

static struct channel_ring *_Atomic no_ring;
struct channel_ring *_Atomic *ring_current = &no_ring;

static struct shared_control *control;
static int control_id;
static atomic_bool is_sandboxed;
static bool is_attached;

/* Zeroed in the child of any kind of fork. */
static struct wiped {
    struct channel_ring *_Atomic ring;
    atomic_bool is_set_up;
    struct channel_ring *last_ring; /* stays mapped, since threads look at it without the lock */
    bool has_lock;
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

/* A new segment takes the place of the last, which threads may still be looking at. */
static void *move_to(void *last, void *segment, size_t size) {
    void *moved =
        last ? next.mremap(segment, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, last) : segment;
    return moved == MAP_FAILED ? segment : moved;
}

static void blank(void *segment, size_t size) {
    if (segment)
        next.mmap(segment, size, PROT_READ | PROT_WRITE,
                  MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static bool prepare_wiped(void) {
    if (wiped)
        return true;
    struct wiped *page = pages_new(sizeof *page);
    if (!page || madvise(page, sizeof *page, MADV_WIPEONFORK) != 0)
        return false;
    page->is_set_up = true;
    wiped = page;
    ring_current = &page->ring;
    return true;
}

static struct shared_control *take_control(int id) {
    struct shared_control *found = channel_attach(id, sizeof *found);
    if (!found)
        return NULL;
    if (found->magic != CHANNEL_MAGIC || !prepare_wiped()) {
        shmdt(found);
        return NULL;
    }
    control_id = id;
    return control = move_to(control, found, sizeof *found);
}

struct shared_control *ring_find_control(void) {
    const char *id = getenv(CHANNEL_VARIABLE);
    return id ? take_control((int)strtol(id, NULL, 10)) : NULL;
}

struct shared_control *ring_use_control(int id) {
    is_attached = true;
    return take_control(id);
}

bool ring_has_control(int id) {
    return control && control->magic && id == control_id;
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

bool ring_is_read(void) {
    const struct channel_ring *ring = ring_get();
    return ring && ring->state == CHANNEL_OPEN && recorder_is_alive();
}

/* Once in each process: after a fork, a thread that is gone may have the lock. */
static void prepare_lock(void) {
    if (wiped->has_lock)
        return;
    memset(&writer, 0, sizeof writer);
    if (!is_sandboxed)
        lock_allow_bias(&writer.lock);
    wiped->has_lock = true;
}

static bool waits_for_holder(int64_t *waited_ns) { // NOLINT(readability-non-const-parameter)
    return *waited_ns < MOST_WAIT_NS;
}

bool ring_seize(void) {
    if (!prepare_wiped())
        return false;
    ring_abandon(CHANNEL_CLOSED);
    prepare_lock();
    return lock_take(&writer.lock, waits_for_holder);
}

void ring_let_go(void) {
    blank(wiped->last_ring, sizeof *wiped->last_ring);
    blank(control, sizeof *control);
}

bool ring_open(void) {
    prepare_lock();
    writer.head = writer.checked_until = 0;
    writer.thread_id = 0;
    writer.waiting = false;
    struct channel_ring *ring = channel_create(sizeof *ring, &writer.segment);
    if (!ring)
        return false;
    madvise(ring, sizeof *ring, MADV_DONTFORK);
    if (!recorder_answers(ring, writer.segment)) {
        shmdt(ring);
        return false;
    }
    *ring_current = wiped->last_ring = move_to(wiped->last_ring, ring, sizeof *ring);
    return true;
}

/* Looks at the recorder's side only a few times for each lap of the ring. */
static NOINLINE bool find_room(struct channel_ring *ring) {
    enum { STRIDE_WORDS = CHANNEL_RING_WORDS / 16 };
    int64_t waited_ns = 0;
    for (bool napped = false;;) {
        unsigned tail = ring->tail, used = writer.head - tail;
        if (ring->state != CHANNEL_OPEN || (napped && channel_is_deserted(writer.segment))) {
            ring_abandon(CHANNEL_CLOSED);
            return false;
        }
        if (is_attached && waited_ns >= MOST_UNREAD_NS) {
            ring_abandon(CHANNEL_UNREAD);
            return false;
        }
        if (used > CHANNEL_RING_WORDS / 4)
            channel_wake_recorder(control);
        writer.waiting = used + STRIDE_WORDS + CHANNEL_ENTRY_WORDS > CHANNEL_RING_WORDS;
        if (!writer.waiting)
            break;
        napped = channel_wait(&ring->tail, tail, NAP_NS);
        waited_ns += napped ? NAP_NS : 0;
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
