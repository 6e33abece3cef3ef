#include "analysis/leaks/verdict.h"

enum { SLICES = 20, LAST = SLICES - 1 };

const char *const verdict_names[VERDICTS] = {
    [VERDICT_UNJUDGED] = "unjudged", [VERDICT_GROWING] = "growing",
    [VERDICT_CYCLES] = "cycles",     [VERDICT_SPIKE] = "spike",
    [VERDICT_STARTUP] = "start-up",  [VERDICT_ONE_STEP] = "one step",
    [VERDICT_LEVELLED] = "levelled"};

struct window {
    const struct point *points;
    const int64_t *end_ns;
    size_t count;
};

struct slices {
    int64_t low[SLICES];   /* the least held within each */
    int64_t floor[SLICES]; /* the least held from its start to the window's end */
    int64_t blocks[SLICES], end_ns[SLICES];
};

static struct window part_of(struct window window, size_t first, size_t end) {
    return (struct window){window.points + first, window.end_ns + first, end - first};
}

static struct slices slice(struct window window) {
    struct slices cut;
    for (size_t i = SLICES; i-- > 0;) {
        size_t first = i * window.count / SLICES,
               end = MAX((i + 1) * window.count / SLICES, first + 1);
        const struct point *lowest = &window.points[first];
        for (size_t at = first; at < end; at++)
            lowest = window.points[at].low < lowest->low ? &window.points[at] : lowest;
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

/* How many of the slices after `first` are above, or below, the one before. */
static int count_moves(const int64_t *values, size_t first, int direction) {
    int moves = 0;
    for (size_t i = first + 1; i < SLICES; i++)
        moves += ORDER(values[i], values[i - 1]) == direction;
    return moves;
}

/* Ends the window at its last maximum in the final fifth, so that shutdown drops out. */
static struct window before_shutdown(struct window window) {
    size_t end = window.count - 1 - window.count / 5;
    for (size_t at = end; at < window.count; at++)
        if (window.points[at].low >= window.points[end].low)
            end = at;
    return part_of(window, 0, end + 1);
}

/* A last rise that is no more than twice what was given back before it is only the next tooth of a
 * sawtooth. Gives the end of the window without it. */
static size_t last_trough(struct window window) {
    int64_t final = window.points[window.count - 1].low, top = window.points[0].low;
    size_t end = window.count;
    for (size_t at = 1; at < window.count; at++) {
        int64_t low = window.points[at].low;
        bool falls = low < window.points[at - 1].low;
        if (falls && top - low >= VERDICT_LEAST_GROWTH && top - low >= (final - low) / 2)
            end = at + 1;
        top = falls ? top : window.points[at].high;
    }
    return end;
}

struct steps {
    int count, first, last;
    bool doubling; /* the last three each multiply the floor by 1.8 or more */
};

static struct steps find_steps(const struct slices *cut, int64_t gain) {
    struct steps steps = {0};
    int large = 0;
    for (int i = 1; i < SLICES; i++) {
        int64_t rise = cut->floor[i] - cut->floor[i - 1];
        if (rise <= 0 || rise < gain / 50)
            continue;
        steps.first = steps.count++ ? steps.first : i;
        steps.last = i;
        large = (double)cut->floor[i] >= 1.8 * (double)cut->floor[i - 1] ? large + 1 : 0;
    }
    steps.doubling = large >= 3 && steps.last >= SLICES / 2 && cut->low[SLICES / 2 - 1] > 0;
    return steps;
}

/* A cache that is filling gains less in each quarter than in the one before; or it gained in every
 * slice, and then in none. */
static bool is_slowing(const struct slices *cut) {
    const int64_t *floor = cut->floor;
    double early = (double)(floor[9] - floor[4]), middle = (double)(floor[14] - floor[9]);
    double late = (double)(floor[LAST] - floor[14]);
    int rising = count_moves(floor, 4, 1) - count_moves(floor, 14, 1);
    bool stopped = rising == 10 && (double)(floor[LAST] - floor[16]) < middle / 40;
    return stopped || (rising == 10 && late < 0.72 * middle && middle < 0.72 * early);
}

static bool keeps_rising(const struct slices *cut, int64_t growth) {
    const int64_t *floor = cut->floor;
    /* Growth in nearly every slice is believed even on top of something far larger. */
    bool steady = count_moves(cut->low, 9, 1) >= 9 || count_moves(cut->blocks, 9, 1) >= 9;
    if (growth < VERDICT_LEAST_GROWTH || growth < floor[LAST] / (steady ? 200 : 20))
        return false;
    /* A full cache holds as many blocks as ever, and its bytes wander both ways. */
    if (cut->blocks[LAST] <= highest(cut->blocks, SLICES / 2) && count_moves(cut->low, 4, -1) > 1)
        return false;
    int64_t gain = floor[LAST] - floor[steady ? 9 : 4];
    struct steps steps = find_steps(cut, gain);
    bool repeatedly = steps.count >= 3 && steps.last - steps.first >= 5;
    return repeatedly && (floor[LAST] - floor[14] >= gain / 8 || steps.doubling);
}

/* Under a sawtooth only the troughs count, and they must rise in every quarter. */
static bool troughs_rise(struct slices cut, int64_t growth) {
    for (size_t i = LAST; i-- > 0;)
        cut.blocks[i] = MIN(cut.blocks[i], cut.blocks[i + 1]);
    if (cut.blocks[LAST] > cut.blocks[9] && cut.blocks[9] > cut.blocks[0])
        memcpy(cut.low, cut.floor, sizeof cut.low);
    int64_t least = (cut.floor[LAST] - cut.floor[4]) / 8;
    return cut.floor[9] - cut.floor[4] >= least && cut.floor[14] - cut.floor[9] >= least &&
           keeps_rising(&cut, growth);
}

static struct judgement growing(const struct slices *cut, int64_t growth, size_t from,
                                enum evidence evidence) {
    double seconds = (double)MAX(cut->end_ns[LAST] - cut->end_ns[from], 1) / 1e9;
    double rate = (double)(cut->floor[LAST] - cut->floor[from]) / seconds;
    return (struct judgement){VERDICT_GROWING, evidence, growth, (int64_t)MIN(rate, 0x1p62),
                              cut->end_ns[from]};
}

/* A rise that began too late for the main rule must be unbroken, and last to the very end. */
static bool rises_late(struct window window, struct judgement *judgement) {
    enum { LEAST_POINTS = 12 };
    size_t first = window.count - 1, flat = 0;
    for (size_t at = first; at > 0 && flat <= window.count / 40; at--) {
        bool rose = window.points[at].low > window.points[at - 1].low;
        flat = rose ? 0 : flat + 1;
        first = rose ? at - 1 : first;
    }
    if (window.count - first < MAX(window.count / 10, LEAST_POINTS) || first < window.count / 2)
        return false;
    int64_t before = 0;
    for (size_t at = 0; at <= first; at++)
        before = MAX(before, window.points[at].high);
    struct slices cut = slice(part_of(window, first, window.count));
    int64_t growth = cut.floor[LAST] - before;
    if (growth < VERDICT_LEAST_GROWTH || growth < before / 4 ||
        cut.floor[LAST] - cut.floor[14] < growth / 8 || count_moves(cut.low, 0, -1) > 0)
        return false;
    *judgement = growing(&cut, growth, 0, EVIDENCE_LATE);
    return true;
}

static bool judge_growth(struct window whole, struct judgement *judgement) {
    struct window window = before_shutdown(whole);
    size_t trough = last_trough(window);
    bool saws = trough < window.count && trough > window.count / 2;
    struct slices cut = slice(saws ? part_of(window, 0, trough) : window);
    int64_t growth = cut.floor[LAST] - (saws ? cut.floor[9] : highest(cut.low, SLICES / 2));
    if (!(saws ? troughs_rise(cut, growth) : keeps_rising(&cut, growth)))
        return whole.count - window.count <= 2 && rises_late(window, judgement);
    if (!saws && is_slowing(&cut)) {
        judgement->evidence = EVIDENCE_SLOWING;
        return false;
    }
    *judgement = growing(&cut, growth, 9, saws ? EVIDENCE_TROUGHS : EVIDENCE_PLAIN);
    return true;
}

static int count_halvings(struct window window, int64_t most) {
    int halvings = 0;
    int64_t top = 0;
    for (size_t at = 0; at < window.count; at++) {
        bool halved = top > most / 4 && window.points[at].low <= top / 2;
        halvings += halved;
        top = halved ? 0 : MAX(top, window.points[at].high);
    }
    return halvings;
}

static void judge_shape(struct window whole, size_t start, struct judgement *judgement) {
    int64_t most = 0, largest_step = 0;
    for (size_t at = 0; at < whole.count; at++) {
        most = MAX(most, whole.points[at].high);
        largest_step = MAX(largest_step, whole.points[at].high - whole.points[at ? at - 1 : 0].low);
    }
    size_t reached = 0, above_half = 0;
    while (reached + 1 < whole.count && whole.points[reached].high < most - most / 10)
        reached++;
    for (size_t at = 0; at < whole.count; at++)
        above_half += whole.points[at].high > most / 2;
    judgement->since_ns = whole.end_ns[reached];
    if (count_halvings(whole, most) >= 2)
        judgement->verdict = VERDICT_CYCLES;
    else if (above_half * 10 < whole.count && whole.points[whole.count - 1].low <= most / 2)
        judgement->verdict = VERDICT_SPIKE;
    else if (reached <= start + (whole.count - start) / 10)
        judgement->verdict = VERDICT_STARTUP;
    else
        judgement->verdict = largest_step >= most - most / 10 ? VERDICT_ONE_STEP : VERDICT_LEVELLED;
    if (judgement->verdict == VERDICT_LEVELLED && !judgement->evidence &&
        reached * 4 > whole.count * 3)
        judgement->evidence = EVIDENCE_SLIGHT;
}

struct judgement verdict_judge(const struct point *points, const int64_t *end_ns, size_t length,
                               size_t start) {
    struct window whole = {points, end_ns, length};
    struct judgement judgement = {0};
    if (!judge_growth(part_of(whole, start, length), &judgement))
        judge_shape(whole, start, &judgement);
    return judgement;
}

size_t verdict_start(const struct point *imports, size_t length) {
    int64_t most = 0;
    for (size_t at = 0; imports && at < length; at++)
        most = MAX(most, imports[at].low);
    size_t start = 0;
    while (imports && start < length / 2 && imports[start].low < most - most / 10)
        start++;
    return start;
}
