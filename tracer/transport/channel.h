/* The shared memory between `tracekit record` and the processes that it records.
 *
 * A process puts records in a ring of its own, and the recorder takes them out and writes the file.
 * So the program has no thread or capture file to trip over, and what it recorded outlives it
 * however it dies. The segments are System V ones: they need no descriptor, vanish with their last
 * user, and count their users, which is how each side learns that the other has gone. */
#pragma once

#include "tracer/format.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

/* In the environment: the id of the segment that holds the shared_control. */
#define CHANNEL_VARIABLE "TRACEKIT_RECORDER"
#define CHANNEL_MAGIC UINT64_C(0x326c7274636b74) /* changes with the layout of these structs */

enum {
    CHANNEL_OFFERS = 64,
    CHANNEL_REPORTS = 1 << 12, /* far more than children send between two snapshots */
    CHANNEL_RING_WORDS = 1 << 18,
    CHANNEL_TEXT_BYTES = 4096, /* the longest text in a ring's record */
    CHANNEL_ENTRY_WORDS = 2 + (TRACE_RECORD_BYTES + TRACE_MOST_TEXTS * CHANNEL_TEXT_BYTES) / 8,
};

/* What a descendant that is not being recorded is doing. */
enum child_state {
    CHILD_SPAWNED = 1,  /* as its parent tells it; whatever the child says itself goes first */
    CHILD_IDLE,         /* nothing worth recording so far */
    CHILD_WORKING,      /* it runs the program's own code, or it failed to join the recording */
    CHILD_EXECUTED,     /* it has become another program */
    CHILD_BUSY_COMMAND, /* it has become another program, and done work there */
};

/* One word, so that a child that is killed leaves no half of one. */
union child_report {
    uint64_t word; /* never 0 */
    struct {
        uint32_t sequence;
        uint32_t pid : 28, state : 4;
    };
};

/* One for a whole recording. */
struct shared_control {
    uint64_t magic;
    int64_t period_ns;     /* of CPU samples; 0 to record the heap */
    uint64_t sample_bytes; /* the mean between picks; 0 to record every block */
    pid_t recorder, program;
    bool takes_censuses, follows_forks, traces_python_allocators, is_all_native;
    bool starts_late;       /* the program has blocks from before the recording */
    bool samples_waits;     /* with CPU samples: wall time too */
    uint64_t borrowed_mask; /* the signals that the thread that attaches would have blocked */
    atomic_uint wakeups;    /* counts up to wake the recorder */
    atomic_uint
        offered_rings[CHANNEL_OFFERS]; /* 0, or the segment id plus 1 of a ring that waits */
    pthread_mutex_t recorder_alive;    /* robust, and held by the recorder for all its life */
    dev_t executable_device;           /* of the program, as of its last exec */
    ino_t executable_inode;
    uint64_t outer_test; /* a hash of the test that the program was started in, or 0 */
    atomic_uint reports_sent, reports_dropped;
    _Atomic uint64_t reports[CHANNEL_REPORTS]; /* 0, or a child_report; in no order */
};

enum channel_state {
    CHANNEL_OFFERED,
    CHANNEL_OPEN,
    CHANNEL_CLOSED,   /* by the recorder; the rest are the reasons for which a process gives up */
    CHANNEL_FINISHED, /* the program's own code has ended */
    CHANNEL_NO_MEMORY,
    CHANNEL_STALLED,
    CHANNEL_UNREAD,
};

/* A ring's entry is some words. The first has its kind in the top byte, above an address or a
 * length. */
enum channel_entry {
    CHANNEL_FREE,     /* of the address */
    CHANNEL_ALLOCATE, /* then the size above the function's byte, and then the node */
    CHANNEL_SMALL,    /* the same in one word: 24 bits of size, the function's byte and the node */
    CHANNEL_CENSUS,   /* with the id of its segment, and then that one's room for blocks */
    CHANNEL_RECORD,   /* so many bytes of a record follow, as the capture will have them */
};

enum { CHANNEL_KIND_SHIFT = 56, CHANNEL_SMALL_BYTES = 1 << 24 };

static inline uint64_t channel_operand(uint64_t word) {
    return word % (UINT64_C(1) << CHANNEL_KIND_SHIFT);
}

/* Positions are in words, count up and wrap. `head` only ever rests between entries. An entry that
 * begins near the ring's end runs on past it, and as many words at its start go unused. */
struct channel_ring {
    _Alignas(64) atomic_uint head;
    _Alignas(64) atomic_bool census_is_due, lacks_memory;
    atomic_bool misses_frees;      /* the collector has seen an address given out twice */
    atomic_bool is_outside_window; /* before it or after it, so calls are only passed on */
    atomic_bool window_is_ending;  /* the next census is the last, and the window ends with it */
    _Alignas(64) atomic_uint tail;
    _Atomic uint64_t most_blocks; /* no more were live at `tail` */
    atomic_uint state;
    atomic_uint exited;
    bool has_linked_allocator;        /* as the recorder found in the executable */
    _Atomic int64_t gaps[TRACE_GAPS]; /* the counts of what the process has missed */
    _Alignas(64) uint64_t words[CHANNEL_RING_WORDS + CHANNEL_ENTRY_WORDS];
};

/* Sleeps while *word is `expected`, for less than a second. True if the time ran out. */
static inline bool channel_wait(atomic_uint *word, unsigned expected, long time_ns) {
    struct timespec timeout = {.tv_nsec = time_ns};
    return syscall(SYS_futex, word, FUTEX_WAIT, expected, &timeout) != 0 && errno == ETIMEDOUT;
}

static inline void channel_wake(atomic_uint *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, 1);
}

static inline void channel_wake_recorder(struct shared_control *control) {
    atomic_fetch_add(&control->wakeups, 1);
    channel_wake(&control->wakeups);
}

/* NULL if it cannot be attached, or is not of that size. */
static inline void *channel_attach(int id, size_t size) {
    struct shmid_ds status;
    if (shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz != size)
        return NULL;
    void *memory = shmat(id, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

/* A zeroed segment, attached, that lasts as long as someone has it attached; or NULL. */
static inline void *channel_create(size_t size, int *id) {
    *id = shmget(IPC_PRIVATE, size, 0600 | SHM_NORESERVE);
    if (*id < 0)
        return NULL;
    void *memory = channel_attach(*id, size);
    shmctl(*id, IPC_RMID, NULL);
    return memory;
}

/* Whether the caller is the last to have the segment attached. */
static inline bool channel_is_deserted(int id) {
    struct shmid_ds status;
    return shmctl(id, IPC_STAT, &status) == 0 && status.shm_nattch < 2;
}
