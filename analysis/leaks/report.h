/* The leak report. Text, JSON, the page, the terminal UI and the store's view all show this. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/leaks/baseline.h"
#include "analysis/leaks/lost.h"

struct leak_report {
    struct analysis *analysis, *baseline; /* borrowed; the second may be NULL */
    struct suppressions suppressions;     /* the user's and the capture's, with what each hid */
    struct leak_lines lines;
    struct findings findings;      /* only from leak_report_build() or leak_report_explain() */
    struct lost lost;              /* likewise */
    struct leak_baseline compared; /* zeroed without a baseline */
    bool is_judged, is_explained, is_finished;
};

/* Goes by each analysis's range and filter. `given` and `baseline` may be NULL. The rules that the
 * capture carries apply in any case. */
void leak_report_build(struct leak_report *report, struct analysis *analysis,
                       const struct suppressions *given, struct analysis *baseline);
void leak_report_free(struct leak_report *report);

/* The same in steps, for a caller with other work to do meanwhile. After the first, each site has
 * its leak line, not yet in rank order. The second is the slow one: it changes only the report, so
 * it can run on another thread. The third makes the findings, and may be left out. The last
 * judges, if that has not been done, and compares with the baseline. */
void leak_report_begin(struct leak_report *report, struct analysis *analysis,
                       const struct suppressions *given, struct analysis *baseline);
void leak_report_judge(struct leak_report *report);
void leak_report_explain(struct leak_report *report);
void leak_report_finish(struct leak_report *report);
