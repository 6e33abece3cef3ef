#include "analysis/peak/report.h"

#include "analysis/select/arenas.h"
#include "analysis/select/peaks.h"

/* Whether a report would show the frame. */
static bool is_shown(struct analysis *analysis, uint32_t frame) {
    const struct catalog *catalog = &analysis->profile.catalog;
    return classify(&analysis->classifier, frame).role == ROLE_NONE &&
           !pattern_matches(&analysis->hide, catalog, frame);
}

static void describe_line(struct peak_report *report, const struct owners *owners,
                          struct peak_line *line) {
    struct analysis *analysis = report->analysis;
    const struct catalog *catalog = &analysis->profile.catalog;
    const struct stack *stacks = catalog->stacks.items;
    uint32_t stack = analysis->profile.sites.items[line->largest_site].stack;
    uint32_t owner = owners->by_stack[stack];
    for (uint32_t at = stack; at != owner && at != STACK_EMPTY; at = stacks[at].parent) {
        enum origin origin = classify(&analysis->classifier, stacks[at].frame).origin;
        if (origin != ORIGIN_MINE && origin != ORIGIN_SYSTEM &&
            is_shown(analysis, stacks[at].frame))
            line->library = stacks[at].frame;
    }
    struct frame own = catalog->frames.items[line->frame];
    for (uint32_t at = owner; at != STACK_EMPTY && !line->caller; at = stacks[at].parent) {
        struct frame outer = catalog->frames.items[stacks[at].frame];
        if ((outer.function != own.function || outer.file != own.file) &&
            classify(&analysis->classifier, stacks[at].frame).origin == ORIGIN_MINE &&
            is_shown(analysis, stacks[at].frame))
            line->caller = stacks[at].frame;
    }
}

static int largest_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct peak_line *a = left, *b = right;
    return a->held.value != b->held.value ? ORDER(b->held.value, a->held.value)
                                          : ORDER(a->frame, b->frame);
}

static void pool_lines(struct peak_report *report, const struct amount *by_site,
                       const struct owners *owners) {
    const struct profile *profile = &report->analysis->profile;
    struct classifier *classifier = &report->analysis->classifier;
    report->arenas = classifier_placeholder(classifier, OWNER_ARENAS);
    TABLE(uint32_t) frames = {0};
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        if (by_site[site].value == 0)
            continue;
        uint32_t frame = owners_frame(owners, profile->sites.items[site].stack);
        frame = frame != owners->imports && arenas_has_site(classifier, site)
                    ? report->arenas
                    : outline_group(classifier, frame, GROUP_LINE);
        uint32_t line = table_intern(&frames, &frame);
        if (line >= report->lines.count)
            array_push(&report->lines, (struct peak_line){.frame = frame, .largest_site = site});
        struct peak_line *found = &report->lines.items[line];
        amount_add(&found->held, by_site[site]);
        if (by_site[site].value > by_site[found->largest_site].value)
            found->largest_site = site;
    }
    for (size_t i = 0; i < report->lines.count; i++)
        describe_line(report, owners, &report->lines.items[i]);
    array_sort(&report->lines, largest_first, NULL);
    table_free(&frames);
}

static size_t point_at(const struct peak_report *report, int64_t time_ns) {
    double share =
        (double)(time_ns - report->from_ns) / (double)MAX(report->to_ns - report->from_ns, 1);
    return (size_t)CLAMP(share * PEAK_CURVE_POINTS, 0, PEAK_CURVE_POINTS - 1);
}

static void follow_timeline(struct peak_report *report) {
    const struct selection *selection = &report->analysis->selection;
    const struct profile *profile = selection->profile;
    g_autofree struct epoch *timeline = rss_timeline(selection);
    struct peaks peaks;
    peaks_find(&peaks, selection);
    report->from_ns = ticks_start_ns(profile, selection->range.first);
    report->to_ns = timeline[selection->range.last].end_ns;
    report->time_ns = timeline[peaks_highest(&peaks, selection->range)].end_ns;
    report->has_time = report->to_ns > 0;
    report->is_narrowed = peaks_are_own(selection);
    for (size_t tick = selection->range.first; tick <= selection->range.last; tick++) {
        int64_t heap = profile_traces_heap(profile) ? peaks.bytes[tick] : timeline[tick].peak_bytes;
        size_t last = point_at(report, timeline[tick].end_ns - 1);
        for (size_t at = MIN(point_at(report, ticks_start_ns(profile, tick)), last); at <= last;
             at++) {
            report->heap_curve[at] = MAX(report->heap_curve[at], heap);
            report->rss_curve[at] = MAX(report->rss_curve[at], timeline[tick].rss_bytes);
        }
        if (report->is_narrowed)
            report->bound_bytes = MAX(report->bound_bytes, peaks.bound_bytes[tick]);
    }
    peaks_free(&peaks);
}

void peak_report_explain(struct peak_report *report, struct analysis *analysis,
                         const struct amount *at_peak, const struct owners *owners) {
    *report = (struct peak_report){.analysis = analysis};
    report->peak_bytes = amounts_sum(at_peak, analysis->profile.sites.count).value;
    report->bound_bytes = report->peak_bytes;
    pool_lines(report, at_peak, owners);
    follow_timeline(report);
    report->doubt = doubts_find((struct question){&analysis->selection, .claim = CLAIM_COVERAGE});
}

bool peak_report_build(struct peak_report *report, struct analysis *analysis, const char *each,
                       struct error *err) {
    *report = (struct peak_report){0};
    peak_row_array rows = {0};
    if (each && !peak_rows_build(&rows, &analysis->selection, each, err)) {
        peak_rows_free(&rows);
        return false;
    }
    g_autofree struct amount *at_peak = selection_amounts(&analysis->selection);
    g_autofree struct amount *left = analysis_amounts(analysis, METRIC_LEAKS);
    struct owners owners;
    owners_init(&owners, &analysis->classifier);
    peak_report_explain(report, analysis, at_peak, &owners);
    owners_free(&owners);
    rss_explain(&report->rss, &analysis->selection, false);
    report->leaked_bytes = left ? amounts_sum(left, analysis->profile.sites.count).value : 0;
    report->each = each;
    report->rows = rows;
    return true;
}

void peak_report_free(struct peak_report *report) {
    array_free(&report->lines);
    peak_rows_free(&report->rows);
}
