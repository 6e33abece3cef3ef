/* Names the shape of a curve. A leak is a floor that keeps rising; docs/leaks.md has the rule. */
#pragma once

#include "analysis/leaks/curves.h"

#define VERDICT_LEAST_GROWTH INT64_C(65536)

/* Where processes disagree about a site, and none sees it grow, the one that held most decides. */
enum verdict {
    VERDICT_UNJUDGED,
    VERDICT_GROWING,
    VERDICT_CYCLES,
    VERDICT_SPIKE,
    VERDICT_STARTUP,
    VERDICT_ONE_STEP,
    VERDICT_LEVELLED,
    VERDICTS
};
extern const char *const verdict_names[VERDICTS];

/* Which form of the rule decided. */
enum evidence {
    EVIDENCE_PLAIN,
    EVIDENCE_TROUGHS, /* growing: it empties now and then, but less each time */
    EVIDENCE_LATE,    /* growing: only since `since_ns` */
    EVIDENCE_SLOWING, /* levelled: still rising, but ever more slowly */
    EVIDENCE_SLIGHT,  /* levelled: at its highest late in the run, but it fails the rule */
    EVIDENCE_PHASE,   /* levelled: freed at `since_ns`, after which the run went on */
};

struct judgement {
    enum verdict verdict;
    enum evidence evidence;
    int64_t growth_bytes, bytes_per_second; /* 0 unless it is growing */
    int64_t since_ns; /* when it began to grow, reached its level, or spiked */
};

/* The points from `start` on are judged; those before it are the program's start-up. */
struct judgement verdict_judge(const struct point *points, const int64_t *end_ns, size_t length,
                               size_t start);

/* Where start-up ends: when the imports' curve (NULL if there is none) is nearly complete. */
size_t verdict_start(const struct point *imports, size_t length);
