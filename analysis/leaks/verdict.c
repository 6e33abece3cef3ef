#include "analysis/leaks/verdict.h"

/* These choose among harmless shapes, so they decide a word and never a gate. A _SHARE of N means
 * 1/N. */
enum {
    /* Of the most held: within this of it, a curve is at its level, and the rest is a trickle. */
    LEVEL_SHARE = 10,
    /* Of a height: down to this, it has emptied; something usually stays behind. */
    EMPTIED_SHARE = 2,
    /* Of the most held: a lower tooth is ripple, not a cycle. */
    CYCLE_HEIGHT_SHARE = 4,
    /* Emptying once is a spike, or the shutdown. */
    LEAST_CYCLES = 2,
    /* Of the run: what stays high for this long is a phase of the work, not a spike. */
    SPIKE_LENGTH_SHARE = 10,
    /* Of the run after its imports: the time that a program takes to load its data. */
    START_UP_SHARE = 10,
    /* Of the run: a level that is reached only in this last part has not been seen to hold. */
    UNPROVEN_SHARE = 4,
    /* Of the run: start-up ends by then, so that late imports leave something to judge. */
    LATEST_START_SHARE = 2,
};

const char *const verdict_names[VERDICTS] = {
    [VERDICT_UNJUDGED] = "unjudged", [VERDICT_GROWING] = "growing",
    [VERDICT_CYCLES] = "cycles",     [VERDICT_SPIKE] = "spike",
    [VERDICT_STARTUP] = "start-up",  [VERDICT_ONE_STEP] = "one step",
    [VERDICT_LEVELLED] = "levelled", [VERDICT_CREEPING] = "creeping"};

static int64_t level_of(int64_t most) {
    return most - most / LEVEL_SHARE;
}

static int count_cycles(const struct point *points, size_t length, int64_t most) {
    int cycles = 0;
    int64_t top = 0;
    for (size_t at = 0; at < length; at++) {
        bool emptied = top > most / CYCLE_HEIGHT_SHARE && points[at].low <= top / EMPTIED_SHARE;
        cycles += emptied;
        top = emptied ? 0 : MAX(top, points[at].high);
    }
    return cycles;
}

static bool is_spike(const struct point *points, size_t length, int64_t most) {
    size_t high_points = 0;
    for (size_t at = 0; at < length; at++)
        high_points += points[at].high > most / EMPTIED_SHARE;
    return high_points * SPIKE_LENGTH_SHARE < length &&
           points[length - 1].low <= most / EMPTIED_SHARE;
}

struct judgement verdict_judge(const struct point *points, const int64_t *end_ns, size_t length,
                               size_t start) {
    struct judgement judgement = growth_judge(points + start, end_ns + start, length - start);
    return judgement.verdict == VERDICT_GROWING
               ? judgement
               : verdict_of_harmless(points, end_ns, length, start, judgement);
}

struct judgement verdict_of_harmless(const struct point *points, const int64_t *end_ns,
                                     size_t length, size_t start, struct judgement judgement) {
    int64_t most = 0, largest_rise = 0;
    for (size_t at = 0; at < length; at++) {
        most = MAX(most, points[at].high);
        largest_rise = MAX(largest_rise, points[at].high - points[at ? at - 1 : 0].low);
    }
    size_t reached = 0;
    while (reached + 1 < length && points[reached].high < level_of(most))
        reached++;
    judgement.since_ns = end_ns[reached];
    if (count_cycles(points, length, most) >= LEAST_CYCLES)
        judgement.verdict = VERDICT_CYCLES;
    else if (is_spike(points, length, most))
        judgement.verdict = VERDICT_SPIKE;
    else if (reached <= start + (length - start) / START_UP_SHARE)
        judgement.verdict = VERDICT_STARTUP;
    else if (largest_rise >= level_of(most))
        judgement.verdict = VERDICT_ONE_STEP;
    else if (judgement.verdict != VERDICT_CREEPING)
        judgement.verdict = VERDICT_LEVELLED;
    if (judgement.verdict == VERDICT_LEVELLED && !judgement.evidence &&
        (length - reached) * UNPROVEN_SHARE < length)
        judgement.evidence = EVIDENCE_SLIGHT;
    return judgement;
}

size_t verdict_start(const struct point *imports, size_t length) {
    int64_t most = 0;
    for (size_t at = 0; imports && at < length; at++)
        most = MAX(most, imports[at].low);
    size_t start = 0;
    while (imports && start < length / LATEST_START_SHARE && imports[start].low < level_of(most))
        start++;
    return start;
}
