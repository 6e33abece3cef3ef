#include "tracer/picks.h"

#include <time.h>

enum { LEAST_SLOT_BITS = 10 };
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct picks picks;
THREAD_LOCAL uint64_t picks_passing_bytes;

static THREAD_LOCAL struct countdown {
    uint64_t seed;          /* the process's, when this was begun */
    uint64_t random;        /* the state of a SplitMix64 generator */
    uint64_t further_bytes; /* from the end of picks_passing_bytes to the next event */
} countdown;

static uint64_t seed;
static _Atomic uint64_t threads_seeded;

/* The picked blocks that are live. Those that share a bit of the filter share a home, so the run of
 * slots from there tells whether the bit is still needed. */
static struct set {
    uintptr_t *slots;
    unsigned bits;
    size_t count;
} set;

static uint64_t mix(uint64_t word) {
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

/* -ln(word / 2^64), to nine digits. The library does not load libm into the program. */
static double minus_log(uint64_t word) {
    enum { LAST_POWER = 17 };
    static const double log_2 = 0.6931471805599453;
    int zeros = __builtin_clzll(word | 1);
    double fraction = (double)((word | 1) << zeros >> 11) * 0x1p-53; /* from 1/2 up to 1 */
    double ratio = (1 - fraction) / (1 + fraction), sum = 0;
    for (int power = LAST_POWER; power > 0; power -= 2)
        sum = sum * ratio * ratio + 1.0 / power;
    return zeros * log_2 + 2 * ratio * sum;
}

/* The program may read the flags that floating point leaves behind, or have made them traps. */
static uint64_t draw_distance(void) {
#ifdef __x86_64__
    enum { USUAL_CONTROL = 0x1f80 };
    unsigned control = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(USUAL_CONTROL);
#endif
    volatile uint64_t word = mix(countdown.random += GOLDEN_RATIO), period = picks.period_bytes;
    volatile uint64_t distance = (uint64_t)(minus_log(word) * (double)period);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(control);
#endif
    return distance;
}

NOINLINE bool picks_draw(size_t size) {
    uint64_t distance = picks_passing_bytes + countdown.further_bytes, period = picks.period_bytes;
    if (countdown.seed != seed) {
        countdown = (struct countdown){seed, .random = mix(seed + ++threads_seeded)};
        distance = draw_distance();
    }
    bool is_picked = size >= distance || size >= period;
    distance = is_picked ? draw_distance() : distance - size - 1;
    picks_passing_bytes = distance < period ? distance : period;
    countdown.further_bytes = distance - picks_passing_bytes;
    return is_picked;
}

bool picks_have_drawn(void) {
    return threads_seeded != 0;
}

void picks_ask_again(void) {
    countdown.further_bytes += picks_passing_bytes;
    picks_passing_bytes = 0;
}

static size_t capacity_of(struct set of) {
    return of.slots ? (size_t)1 << of.bits : 0;
}

/* In the child of a fork, the old table is left mapped: another thread may have been replacing it.
 */
void picks_restart(uint64_t period_bytes) {
    static pid_t owner;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (owner == getpid())
        pages_free(set.slots, capacity_of(set) * sizeof *set.slots);
    if (set.slots)
        madvise(picks.filter, sizeof picks.filter, MADV_DONTNEED);
    set = (struct set){0};
    owner = getpid();
    seed = mix(mix((uint64_t)now.tv_sec << 32 | (uint64_t)now.tv_nsec) + (uint64_t)owner) | 1;
    picks_passing_bytes = 0;
    picks.period_bytes = period_bytes;
}

static size_t home_of(uintptr_t block) {
    return picks_filter_bit(block) * GOLDEN_RATIO >> (64 - set.bits);
}

static size_t after(size_t slot) {
    return (slot + 1) % capacity_of(set);
}

/* Its slot, or the empty one where it belongs. */
static size_t find(uintptr_t block) {
    size_t slot = home_of(block);
    while (set.slots[slot] && set.slots[slot] != block)
        slot = after(slot);
    return slot;
}

static bool resize(unsigned bits) {
    struct set old = set;
    uintptr_t *slots = pages_new(sizeof *slots << bits);
    if (!slots)
        return false;
    /* A census would take these addresses for pointers that keep their blocks. */
    madvise(slots, sizeof *slots << bits, MADV_WIPEONFORK);
    set = (struct set){slots, bits, old.count};
    for (size_t i = 0; i < capacity_of(old); i++)
        if (old.slots[i])
            set.slots[find(old.slots[i])] = old.slots[i];
    pages_free(old.slots, capacity_of(old) * sizeof *slots);
    return true;
}

static void set_bit(uint32_t bit, bool value) {
    uint32_t *word = &picks.filter[bit / 32], mask = UINT32_C(1) << bit % 32;
    __atomic_store_n(word, value ? *word | mask : *word & ~mask, __ATOMIC_RELAXED);
}

NOINLINE bool picks_add(const void *block) {
    if (2 * set.count >= capacity_of(set) && !resize(set.slots ? set.bits + 1 : LEAST_SLOT_BITS))
        return false;
    uintptr_t *slot = &set.slots[find((uintptr_t)block)];
    set.count += !*slot;
    *slot = (uintptr_t)block;
    set_bit(picks_filter_bit(*slot), true);
    return true;
}

/* Moves later blocks of the run back, so that none is beyond an empty slot from its home. */
static void vacate(size_t hole) {
    size_t mask = capacity_of(set) - 1;
    for (size_t slot = after(hole); set.slots[slot]; slot = after(slot)) {
        if (((slot - home_of(set.slots[slot])) & mask) >= ((slot - hole) & mask)) {
            set.slots[hole] = set.slots[slot];
            hole = slot;
        }
    }
    set.slots[hole] = 0;
    set.count--;
}

NOINLINE bool picks_remove(const void *block) {
    size_t slot = set.slots ? find((uintptr_t)block) : 0;
    if (!set.slots || !set.slots[slot])
        return false;
    vacate(slot);
    uint32_t bit = picks_filter_bit((uintptr_t)block);
    bool is_shared = false;
    for (slot = home_of((uintptr_t)block); set.slots[slot]; slot = after(slot))
        is_shared |= picks_filter_bit(set.slots[slot]) == bit;
    set_bit(bit, is_shared);
    return true;
}
