#include "analysis/leaks/growth.h"

#include "base/quantity.h"

/* The curve is cut into buckets: enough to compare its quarters and count rises within them, and
 * few enough that each one's low is below the requests in flight. */
enum {
    BUCKETS = 20,
    /* The last bucket of each quarter. The first quarter is warm-up, and mostly ignored. */
    QUARTER = BUCKETS / 4 - 1,
    HALF = BUCKETS / 2 - 1,
    THREE_QUARTERS = BUCKETS * 3 / 4 - 1,
    LAST = BUCKETS - 1,
};

/* The thresholds were tuned on the shapes of tests/support/shapes.py. A _SHARE of N means 1/N. */
enum {
    /* Of what is held: the bytes of a full cache wander by less. */
    GROWTH_SHARE = 20,
    /* Of the second half's buckets: so many rises are no chance, and allow for one pause. */
    STEADY_RISES = 9,
    /* Of what is held, for a steady rise: finds a leak on the same line as a far larger cache. */
    STEADY_GROWTH_SHARE = 200,
    /* One fall may be a table that was rebuilt; more, with no gain in blocks, is eviction. */
    MOST_FALLS = 1,

    /* Of the gain: a smaller rise is noise, and must not make one jump look like several. */
    RISE_SHARE = 50,
    /* One or two rises are lazy initialisation. */
    LEAST_RISES = 3,
    /* Buckets from the first rise to the last: closer ones are a single phase of the work. */
    LEAST_RISE_SPAN = 5,
    /* Of the gain, for a quarter to count as rising: half of an even share, since leaks burst. */
    QUARTER_GAIN_SHARE = 8,
    /* A buffer that doubled so often in a row is still growing, though its next rise is far off. */
    LEAST_DOUBLINGS = 3,

    /* A cache is full if the last so many buckets are flat: a shorter pause may be a lull. */
    FULL_BUCKETS = 3,
    /* Of the third quarter's gain: flat, but for entries that replace smaller ones. */
    FULL_SHARE = 40,
    /* Fewer blocks may be buffers, which stay level between two resizes. */
    LEAST_CACHED_BLOCKS = 50,

    /* Of the rise after it: a fall this deep makes that rise the next tooth of a sawtooth, since
     * teeth are uneven. */
    TOOTH_SHARE = 2,

    /* Of the run, and in points: a shorter late rise may be the program writing its results. */
    LATE_LENGTH_SHARE = 10,
    LATE_LEAST_POINTS = 12,
    /* Of the run: the longest pause in a late rise, for a leak that misses some snapshots. */
    LATE_PAUSE_SHARE = 40,
    /* Of the most held before: more than GROWTH_SHARE asks, since the evidence is shorter. */
    LATE_GROWTH_SHARE = 4,
    /* Points of shutdown after a late rise: with more, it was a last phase that ended. */
    LATE_SHUTDOWN_POINTS = 2,
};

/* A little under 2, since the line may hold other blocks beside the buffer. */
#define DOUBLING_FACTOR 1.8

/* A cache of random keys gains a fixed fraction of the last quarter's gain in each; a leak gains
 * about as much. Below this twice running, it is taken for the cache. */
#define CACHE_SLOWDOWN 0.72

struct window {
    const struct point *points;
    const int64_t *end_ns;
    size_t count;
};

struct buckets {
    int64_t low[BUCKETS];   /* the least held within each */
    int64_t floor[BUCKETS]; /* the least held from its start to the window's end */
    int64_t blocks[BUCKETS], end_ns[BUCKETS];
    int64_t first[BUCKETS]; /* its first point: with few, neighbours share one */
};

static struct window part_of(struct window window, size_t first, size_t end) {
    return (struct window){window.points + first, window.end_ns + first, end - first};
}

static size_t middle_of(struct window window) {
    return window.count / 2;
}

static struct buckets cut_up(struct window window) {
    struct buckets cut;
    for (size_t i = BUCKETS; i-- > 0;) {
        size_t first = i * window.count / BUCKETS,
               end = MAX((i + 1) * window.count / BUCKETS, first + 1);
        const struct point *lowest = &window.points[first];
        for (size_t at = first; at < end; at++)
            lowest = window.points[at].low < lowest->low ? &window.points[at] : lowest;
        cut.first[i] = (int64_t)first;
        cut.low[i] = lowest->low;
        cut.blocks[i] = lowest->blocks;
        cut.floor[i] = i == LAST ? lowest->low : MIN(lowest->low, cut.floor[i + 1]);
        cut.end_ns[i] = window.end_ns[first];
    }
    return cut;
}

static int64_t highest(const int64_t *values, size_t count) {
    int64_t most = values[0];
    for (size_t i = 1; i < count; i++)
        most = MAX(most, values[i]);
    return most;
}

enum direction { DOWN = -1, UP = 1 };

/* How many of the buckets after `first` are above, or below, the one before. */
static int count_moves(const int64_t *values, size_t first, enum direction direction) {
    int moves = 0;
    for (size_t i = first + 1; i < BUCKETS; i++)
        moves += ORDER(values[i], values[i - 1]) == direction;
    return moves;
}

size_t growth_before_shutdown(const struct point *points, size_t count) {
    size_t end = count - 1 - count / SHUTDOWN_SHARE;
    for (size_t at = end; at < count; at++)
        if (points[at].low >= points[end].low)
            end = at;
    return end + 1;
}

/* The end of the window without its last rise, if that is only the next tooth of a sawtooth. */
static size_t last_trough(struct window window) {
    int64_t final = window.points[window.count - 1].low, top = window.points[0].low;
    size_t end = window.count;
    for (size_t at = 1; at < window.count; at++) {
        int64_t low = window.points[at].low;
        bool falls = low < window.points[at - 1].low;
        if (falls && top - low >= GROWTH_LEAST_BYTES && top - low >= (final - low) / TOOTH_SHARE)
            end = at + 1;
        top = falls ? top : window.points[at].high;
    }
    return end;
}

struct rises {
    int count, first, last;
    bool doubling; /* the last ones each doubled the floor */
};

static struct rises find_rises(const struct buckets *cut, int64_t gain) {
    struct rises rises = {0};
    int large = 0;
    for (int i = 1; i < BUCKETS; i++) {
        int64_t rise = cut->floor[i] - cut->floor[i - 1];
        if (rise <= 0 || rise < gain / RISE_SHARE)
            continue;
        rises.first = rises.count++ ? rises.first : i;
        rises.last = i;
        large =
            (double)cut->floor[i] >= DOUBLING_FACTOR * (double)cut->floor[i - 1] ? large + 1 : 0;
    }
    rises.doubling = large >= LEAST_DOUBLINGS && rises.last > HALF && cut->low[HALF] > 0;
    return rises;
}

/* A cache that is filling gains in every bucket of the run's middle, and then either stops, or
 * gains less in each quarter than in the one before. */
static bool is_slowing(const struct buckets *cut) {
    const int64_t *floor = cut->floor;
    double early = (double)(floor[HALF] - floor[QUARTER]),
           middle = (double)(floor[THREE_QUARTERS] - floor[HALF]);
    double late = (double)(floor[LAST] - floor[THREE_QUARTERS]);
    int rises = count_moves(floor, QUARTER, UP) - count_moves(floor, THREE_QUARTERS, UP);
    bool stopped = cut->first[LAST] > cut->first[LAST - FULL_BUCKETS] &&
                   (double)(floor[LAST] - floor[LAST - FULL_BUCKETS]) < middle / FULL_SHARE;
    bool slowed = late < CACHE_SLOWDOWN * middle && middle < CACHE_SLOWDOWN * early;
    int steps = count_moves(cut->first, QUARTER, UP) - count_moves(cut->first, THREE_QUARTERS, UP);
    return rises == steps && (stopped || slowed);
}

/* A full cache whose entries gave way to larger ones: as many blocks as before, and level again. */
static bool has_refilled(const struct buckets *cut, int64_t growth) {
    return cut->blocks[LAST] >= LEAST_CACHED_BLOCKS &&
           cut->blocks[LAST] <= highest(cut->blocks, HALF + 1) &&
           cut->floor[LAST] - cut->floor[LAST - FULL_BUCKETS] < growth / FULL_SHARE &&
           cut->first[LAST] > cut->first[LAST - FULL_BUCKETS] && !find_rises(cut, growth).doubling;
}

static bool keeps_rising(const struct buckets *cut, int64_t growth) {
    const int64_t *floor = cut->floor;
    /* Growth in nearly every bucket is believed even on top of something far larger. */
    bool steady = count_moves(cut->low, HALF, UP) >= STEADY_RISES ||
                  count_moves(cut->blocks, HALF, UP) >= STEADY_RISES;
    if (growth <= 0 || growth < floor[LAST] / (steady ? STEADY_GROWTH_SHARE : GROWTH_SHARE))
        return false;
    /* A full cache holds as many blocks as ever, and its bytes wander both ways. */
    if (cut->blocks[LAST] <= highest(cut->blocks, HALF + 1) &&
        count_moves(cut->low, QUARTER, DOWN) > MOST_FALLS)
        return false;
    int64_t gain = floor[LAST] - floor[steady ? HALF : QUARTER];
    struct rises rises = find_rises(cut, gain);
    bool repeatedly = rises.count >= LEAST_RISES && rises.last - rises.first >= LEAST_RISE_SPAN;
    return repeatedly &&
           (floor[LAST] - floor[THREE_QUARTERS] >= gain / QUARTER_GAIN_SHARE || rises.doubling);
}

/* Under a sawtooth only the troughs count, and they must rise in every quarter. */
static bool troughs_rise(struct buckets cut, int64_t growth) {
    for (size_t i = LAST; i-- > 0;)
        cut.blocks[i] = MIN(cut.blocks[i], cut.blocks[i + 1]);
    if (cut.blocks[LAST] > cut.blocks[HALF] && cut.blocks[HALF] > cut.blocks[0])
        memcpy(cut.low, cut.floor, sizeof cut.low);
    int64_t least = (cut.floor[LAST] - cut.floor[QUARTER]) / QUARTER_GAIN_SHARE;
    return cut.floor[HALF] - cut.floor[QUARTER] >= least &&
           cut.floor[THREE_QUARTERS] - cut.floor[HALF] >= least && keeps_rising(&cut, growth);
}

static const struct judgement not_growing = {0};

static struct judgement growing(const struct buckets *cut, int64_t growth, size_t from,
                                enum evidence evidence) {
    double seconds = (double)MAX(cut->end_ns[LAST] - cut->end_ns[from], 1) / NS_PER_SECOND;
    double rate = (double)(cut->floor[LAST] - cut->floor[from]) / seconds;
    return (struct judgement){VERDICT_GROWING, evidence, growth, (int64_t)MIN(rate, 0x1p62),
                              cut->end_ns[from]};
}

/* A rise that began too late for the main rule must be unbroken, and last to the very end. */
static struct judgement judge_late_rise(struct window window) {
    size_t first = window.count - 1, flat = 0;
    for (size_t at = first; at > 0 && flat <= window.count / LATE_PAUSE_SHARE; at--) {
        bool rose = window.points[at].low > window.points[at - 1].low;
        flat = rose ? 0 : flat + 1;
        first = rose ? at - 1 : first;
    }
    if (window.count - first < MAX(window.count / LATE_LENGTH_SHARE, LATE_LEAST_POINTS) ||
        first < middle_of(window))
        return not_growing;
    int64_t before = 0;
    for (size_t at = 0; at <= first; at++)
        before = MAX(before, window.points[at].high);
    struct buckets cut = cut_up(part_of(window, first, window.count));
    int64_t growth = cut.floor[LAST] - before;
    if (growth < GROWTH_LEAST_BYTES || growth < before / LATE_GROWTH_SHARE ||
        cut.floor[LAST] - cut.floor[THREE_QUARTERS] < growth / QUARTER_GAIN_SHARE ||
        count_moves(cut.low, 0, DOWN) > 0)
        return not_growing;
    return growing(&cut, growth, 0, EVIDENCE_LATE);
}

struct judgement growth_judge(const struct point *points, const int64_t *end_ns, size_t count) {
    struct window whole = {points, end_ns, count};
    struct window window = part_of(whole, 0, growth_before_shutdown(points, count));
    size_t trough = last_trough(window);
    bool saws = trough < window.count && trough > middle_of(window);
    struct buckets cut = cut_up(saws ? part_of(window, 0, trough) : window);
    int64_t growth = cut.floor[LAST] - (saws ? cut.floor[HALF] : highest(cut.low, HALF + 1));
    bool rises = saws ? troughs_rise(cut, growth) : keeps_rising(&cut, growth);
    if (!rises || growth < GROWTH_LEAST_BYTES) {
        bool may_be_late = whole.count - window.count <= LATE_SHUTDOWN_POINTS;
        struct judgement found = may_be_late ? judge_late_rise(window) : not_growing;
        if (!found.verdict && rises && !is_slowing(&cut))
            found.verdict = VERDICT_CREEPING;
        return found;
    }
    if (!saws && (is_slowing(&cut) || has_refilled(&cut, growth)))
        return (struct judgement){.evidence = EVIDENCE_SLOWING};
    return growing(&cut, growth, HALF, saws ? EVIDENCE_TROUGHS : EVIDENCE_PLAIN);
}
