/* What is said of a curve: its shape, and the figures that go with that. */
#pragma once

#include <stdint.h>

/* Where processes disagree about a site, and none sees it grow, the one that held most decides. */
enum verdict {
    VERDICT_UNJUDGED,
    VERDICT_GROWING,
    VERDICT_CYCLES,
    VERDICT_SPIKE,
    VERDICT_STARTUP,
    VERDICT_ONE_STEP,
    VERDICT_LEVELLED,
    VERDICT_CREEPING, /* it would be growing, but for GROWTH_LEAST_BYTES */
    VERDICTS
};
extern const char *const verdict_names[VERDICTS];

/* Which form of the rule decided. */
enum evidence {
    EVIDENCE_PLAIN,
    EVIDENCE_TROUGHS,   /* growing: it empties now and then, but less each time */
    EVIDENCE_LATE,      /* growing: only since `since_ns` */
    EVIDENCE_SLOWING,   /* levelled: still rising, but ever more slowly */
    EVIDENCE_SLIGHT,    /* levelled: at its highest late in the run, but not by a steady rise */
    EVIDENCE_FEW_PICKS, /* unjudged: sampling alone could have given it its shape */
    EVIDENCE_PHASE,     /* levelled: freed at `since_ns`, after which the run went on */
};

struct judgement {
    enum verdict verdict;
    enum evidence evidence;
    int64_t growth_bytes, bytes_per_second; /* 0 unless it is growing */
    int64_t since_ns; /* when it began to grow, reached its level, or spiked */
};
