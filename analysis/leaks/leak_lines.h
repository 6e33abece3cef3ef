/* One run's sites, pooled by the line that answers for them, judged, and ranked. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/leaks/callers.h"
#include "analysis/leaks/doubts.h"
#include "analysis/leaks/owners.h"
#include "analysis/leaks/suppressions.h"
#include "analysis/leaks/verdict.h"
#include "analysis/select/arenas.h"

enum { SPARK_POINTS = 40 };

struct leak_line {
    uint32_t frame;
    struct judgement judgement;
    struct amount left;
    int64_t at_peak, most; /* its share of the run's peak, and the most that it held */
    int64_t objects;       /* that survived, if they were tracked */
    int64_t spark[SPARK_POINTS];
    uint32_t example_site;  /* the one that left most, or else held most at the peak */
    int64_t deciding_bytes; /* the most that it held in the process whose verdict this is */
};

/* What one process adds to a leak line. */
struct leak_line_share {
    uint32_t frame, process;
    int64_t left_bytes;
    struct judgement judgement;
    int64_t most;
};

struct process_total {
    int64_t left_bytes, at_peak; /* the second is its share of the processes' common peak */
    size_t start_point;          /* of its curves: where start-up ends */
};

struct leak_lines {
    ARRAY(struct leak_line) ranked;       /* the growing ones by growth, then the rest by size */
    ARRAY(struct leak_line_share) shares; /* only if there are several processes */
    uint32_t *by_site;                    /* an index into `ranked`, or NO_GROUP */
    struct amount *left_by_site;
    struct process_total *by_process;
    size_t growing_count;
    int64_t growth_bytes, left_bytes, suppressed_bytes, peak_bytes;
    size_t peak_tick;
    bool any_judged;
    struct doubt doubt; /* why finding nothing that grows would prove nothing */
    struct owners owners;
    struct callers callers; /* the largest, until they have been judged */
    uint32_t arenas;        /* a placeholder frame */
};

/* The steps of report.h. The first notes in each rule what it suppresses. */
void leak_lines_pool(struct leak_lines *leak_lines, struct analysis *analysis,
                     struct suppressions *suppressions);
void leak_lines_judge(struct leak_lines *leak_lines, const struct analysis *analysis);
void leak_lines_free(struct leak_lines *leak_lines);

/* Adds a curve to a sparkline, and gives its maximum. */
int64_t spark_add(int64_t spark[SPARK_POINTS], const struct point *points, size_t length);

/* The metrics that say what was left at the end (ends with NULL), and the first that a profile has.
 */
extern const char *const leak_lines_metrics[];
const struct metric *leak_lines_metric(const struct profile *profile);

/* The one with the largest share of the peak; NULL if none has any. */
const struct leak_line *leak_lines_largest_at_peak(const struct leak_lines *leak_lines);

/* Whether it is growing or large enough to list without being asked to. */
bool leak_line_is_notable(const struct leak_lines *leak_lines, size_t rank);
