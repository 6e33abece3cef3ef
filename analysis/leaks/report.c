#include "analysis/leaks/report.h"

void leak_report_begin(struct leak_report *report, struct analysis *analysis,
                       const struct suppressions *given, struct analysis *baseline) {
    *report =
        (struct leak_report){.analysis = analysis,
                             .baseline = baseline,
                             .suppressions = suppressions_in_force(given, &analysis->profile)};
    leak_lines_pool(&report->lines, analysis, &report->suppressions);
}

void leak_report_judge(struct leak_report *report) {
    if (!report->is_judged)
        leak_lines_judge(&report->lines, report->analysis);
    report->is_judged = true;
}

void leak_report_explain(struct leak_report *report) {
    leak_report_judge(report);
    if (report->is_explained)
        return;
    findings_build(&report->findings, &report->lines, report->analysis);
    lost_find(&report->lost, &report->lines, &report->analysis->selection);
    report->is_explained = true;
}

/* The later run's rules serve both, so that a new rule does not make a leak look fixed. */
static void compare(struct leak_report *report) {
    struct suppressions rules =
        suppressions_in_force(&report->suppressions, &report->analysis->profile);
    struct leak_lines earlier;
    leak_lines_pool(&earlier, report->baseline, &rules);
    leak_lines_judge(&earlier, report->baseline);
    struct findings findings;
    findings_build(&findings, &earlier, report->baseline);
    leak_report_explain(report);
    baseline_build(&report->compared,
                   (struct judged_run[]){{report->baseline, &earlier, &findings},
                                         {report->analysis, &report->lines, &report->findings}});
    findings_free(&findings);
    leak_lines_free(&earlier);
    suppressions_free(&rules);
}

void leak_report_finish(struct leak_report *report) {
    leak_report_judge(report);
    if (report->baseline && !report->is_finished)
        compare(report);
    report->is_finished = true;
}

void leak_report_build(struct leak_report *report, struct analysis *analysis,
                       const struct suppressions *given, struct analysis *baseline) {
    leak_report_begin(report, analysis, given, baseline);
    leak_report_explain(report);
    leak_report_finish(report);
}

void leak_report_free(struct leak_report *report) {
    baseline_free(&report->compared);
    findings_free(&report->findings);
    lost_free(&report->lost);
    leak_lines_free(&report->lines);
    suppressions_free(&report->suppressions);
    *report = (struct leak_report){0};
}
