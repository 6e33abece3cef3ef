/* What made the peak: the user's own lines, the heap against the RSS, and rows of their own. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/leaks/doubts.h"
#include "analysis/leaks/owners.h"
#include "analysis/peak/rows.h"
#include "analysis/peak/rss.h"

enum { PEAK_CURVE_POINTS = 60 };

/* A line of the user's own code, or a placeholder, with the sites that it answers for. Its
 * surroundings are those of its largest site, and FRAME_NONE where there is none. */
struct peak_line {
    uint32_t frame, largest_site;
    struct amount held;
    uint32_t caller;  /* the nearest other function of the user's; for arenas, who needed most */
    uint32_t library; /* the function of a package or the standard library that the line called */
};

struct peak_report {
    struct analysis *analysis; /* borrowed */
    int64_t peak_bytes, leaked_bytes;
    int64_t bound_bytes; /* the most that the peak can have been; the same, if it is exact */
    bool has_time;
    int64_t time_ns;               /* the end of the tick that has the peak */
    ARRAY(struct peak_line) lines; /* all that held something, largest first */
    uint32_t arenas;               /* the placeholder for pymalloc's */
    /* The most in each of equal parts of the range. The heap is the selection's. */
    int64_t heap_curve[PEAK_CURVE_POINTS], rss_curve[PEAK_CURVE_POINTS];
    int64_t from_ns, to_ns;
    bool is_narrowed; /* the selection is only some of its processes' heap */
    struct rss_account rss;
    struct doubt doubt; /* why the peak may not be the whole program's */
    const char *each;   /* what `rows` are by; or NULL */
    peak_row_array rows;
};

/* The selection's metric must be a peak. `each` is borrowed, and may be NULL. The report must be
 * freed even if this fails. */
MUST_CHECK bool peak_report_build(struct peak_report *report, struct analysis *analysis,
                                  const char *each, struct error *err);
void peak_report_free(struct peak_report *report);

/* The same without `rows`, `rss` or what was left, for a caller that already has the selection's
 * amounts and the owners. */
void peak_report_explain(struct peak_report *report, struct analysis *analysis,
                         const struct amount *at_peak, const struct owners *owners);
