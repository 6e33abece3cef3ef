/* A page's Peak tab: the report of `peak`, for the range and the filter that the command chose. */
#include "render/peak.h"
#include "render/json.h"
#include "render/page/draft.h"

static json_t *line_json(struct draft *draft, const struct peak_report *report,
                         const struct peak_line *line) {
    g_autofree char *surroundings = peak_wording_surroundings(report, line);
    return json_pack("{si sI sI so}", "frame", draft_frame(draft, line->frame), "bytes",
                     (json_int_t)line->held.value, "blocks", (json_int_t)line->held.count, "around",
                     draft_name(draft, surroundings));
}

static json_t *peak_json(struct draft *draft, const struct peak_report *report) {
    json_t *peak = json_object(), *lines = json_array();
    for (size_t i = 0; i < MIN(report->lines.count, draft->detail.most_listed); i++)
        json_array_append_new(lines, line_json(draft, report, &report->lines.items[i]));
    json_object_set_new(peak, "lines", lines);
    json_set_int(peak, "bytes", report->peak_bytes);
    json_set_bool(peak, "isBound", report->analysis->profile.processes.count > 1);
    if (profile_traces_heap(&report->analysis->profile))
        json_set_int(peak, "timeNs", report->time_ns);
    g_autofree char *height = peak_wording_height(report), *doubt = peak_wording_doubt(report);
    g_autofree char *rss = peak_wording_rss(report);
    json_set_text(peak, "height", height);
    json_set_text(peak, "doubt", doubt ? doubt : "");
    json_set_text(peak, "rss", rss);
    return peak;
}

void draft_add_peak(struct draft *draft) {
    struct content *content = draft->content;
    struct selection *selection = &content->analysis->selection;
    const struct metric *opening = selection->metric;
    const struct metric *metric = profile_metric(selection->profile, METRIC_PEAK);
    json_object_set_new(draft->data, "peak", json_null());
    if (!metric)
        return;
    selection->metric = metric;
    g_autofree struct amount *ranged =
        selection_is_ranged(selection) ? selection_amounts(selection) : NULL;
    struct peak_report report;
    peak_report_explain(&report, content->analysis,
                        ranged ? ranged
                               : content->totals[metric - selection->profile->metrics.items],
                        &content->leaks.lines.owners);
    report.rss = content->rss;
    if (report.lines.count)
        json_object_set_new(draft->data, "peak", peak_json(draft, &report));
    peak_report_free(&report);
    selection->metric = opening;
}
