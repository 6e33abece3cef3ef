/* What a page says in words: the run, its warnings, the leak report and the Info tab. */
#include "analysis/views/statistics.h"
#include "base/text.h"
#include "render/json.h"
#include "render/notices.h"
#include "render/page/draft.h"
#include "render/text/info.h"
#include "render/wording.h"

static json_t *leak_line_json(struct draft *draft, size_t rank) {
    const struct content *content = draft->content;
    const struct leak_line *leak_line = &content->leaks.lines.ranked.items[rank];
    g_autofree char *reason = wording_reason(&content->leaks.lines, leak_line);
    json_t *object = json_object();
    json_set_int(object, "frame", draft_frame(draft, leak_line->frame));
    json_set_text(object, "verdict", verdict_names[leak_line->judgement.verdict]);
    json_set_text(object, "reason", reason);
    json_set_int(object, "growth", leak_line->judgement.growth_bytes);
    json_set_int(object, "perSecond", leak_line->judgement.bytes_per_second);
    json_set_int(object, "left", leak_line->left.value);
    json_set_int(object, "blocks", leak_line->left.count);
    json_set_int(object, "most", leak_line->most);
    json_set_int(object, "atPeak", leak_line->at_peak);
    json_set_bool(object, "notable", leak_line_is_notable(&content->leaks.lines, rank));
    if (content->options->baseline)
        json_set_text(object, "baseline", baseline_word(&content->leaks.compared, leak_line));
    return object;
}

/* The suppression rules that hid something. */
static json_t *rules_json(const struct draft *draft) {
    const struct suppressions *suppressions = &draft->content->leaks.suppressions;
    json_t *list = json_array();
    for (size_t i = 0; i < suppressions->rules.count; i++) {
        const struct suppression *rule = &suppressions->rules.items[i];
        if (rule->suppressed.value && json_array_size(list) < draft->detail.most_listed)
            json_array_append_new(list,
                                  json_pack("{so sI}", "pattern", draft_name(draft, rule->pattern),
                                            "bytes", (json_int_t)rule->suppressed.value));
    }
    return list;
}

static json_t *leaks_json(struct draft *draft) {
    const struct content *content = draft->content;
    const struct leak_lines *leak_lines = &content->leaks.lines;
    size_t listed = MIN(leak_lines->ranked.count, draft->detail.most_listed);
    const struct leak_baseline *compared = &content->leaks.compared;
    g_autofree char *sentence = wording_growth(leak_lines);
    json_t *leaks = json_object(), *sites = json_array(), *gone = json_array();
    for (size_t rank = 0; rank < listed; rank++)
        json_array_append_new(sites, leak_line_json(draft, rank));
    for (size_t i = 0; i < compared->gone.count; i++)
        json_array_append_new(gone, json_integer(draft_frame(draft, compared->gone.items[i])));
    json_object_set_new(leaks, "sites", sites);
    json_object_set_new(leaks, "gone", gone);
    json_set_text(leaks, "metric", leak_lines_metric(&content->analysis->profile)->name);
    json_set_text(leaks, "sentence", sentence);
    json_set_bool(leaks, "judged", leak_lines->any_judged);
    json_set_bool(leaks, "doubted", leak_lines->doubt.kind != DOUBT_NONE);
    json_set_int(leaks, "left", leak_lines->left_bytes);
    json_set_int(leaks, "suppressed", leak_lines->suppressed_bytes);
    json_object_set_new(leaks, "rules", rules_json(draft));
    json_set_int(leaks, "unlisted", (int64_t)(leak_lines->ranked.count - listed));
    g_autofree char *arenas = wording_arenas(leak_lines);
    json_object_set_new(
        leaks, "advice",
        json_pack("[s* s*]", arenas, leak_lines->growing_count ? WORDING_GROWTH_CAVEAT : NULL));
    return leaks;
}

static json_t *peak_json(struct draft *draft) {
    const struct leak_lines *leak_lines = &draft->content->leaks.lines;
    const struct selection *selection = &draft->content->analysis->selection;
    const struct leak_line *largest = leak_lines_largest_at_peak(leak_lines);
    if (!largest)
        return json_null();
    json_t *peak = json_object();
    json_set_int(peak, "frame", draft_frame(draft, largest->frame));
    json_set_int(peak, "share", largest->at_peak);
    json_set_int(peak, "bytes", leak_lines->peak_bytes);
    json_set_bool(peak, "isBound", selection->profile->processes.count > 1);
    if (profile_traces_heap(selection->profile))
        json_set_int(peak, "timeNs", selection->profile->ticks.items[leak_lines->peak_tick].end_ns);
    return peak;
}

/* A program's arguments can be its source, as with `python -c`, and no list of such flags is whole.
 */
static json_t *fact_value(const struct draft *draft, const struct fact *row) {
    const char *arguments = strchr(row->value, ' ');
    if (draft->content->options->source_policy != SOURCE_ALL_CONFIDENTIAL || !arguments ||
        !g_str_equal(row->name, INFO_COMMAND_ROW))
        return draft_name(draft, row->value);
    g_autofree char *program = g_strdup_printf("%.*s (its arguments are left out, like the source)",
                                               (int)(arguments - row->value), row->value);
    return draft_name(draft, program);
}

static json_t *captures_json(const struct draft *draft) {
    const struct profile *profile = &draft->content->analysis->profile;
    json_t *captures = json_array();
    for (size_t i = 0; i < MIN(profile->processes.count, draft->detail.most_threads); i++) {
        fact_list rows = {0};
        json_t *facts = json_array();
        info_describe(profile, profile->processes.items[i], &rows);
        for (size_t row = 0; row < MIN(rows.count, draft->detail.most_listed); row++)
            json_array_append_new(facts, json_pack("[oo]", draft_name(draft, rows.items[row].name),
                                                   fact_value(draft, &rows.items[row])));
        json_array_append_new(captures,
                              json_pack("{so so}", "name",
                                        json_text(text_basename(profile->processes.items[i]->path)),
                                        "facts", facts));
        facts_free(&rows);
    }
    return captures;
}

static json_t *histogram_json(const struct analysis *analysis) {
    histogram bins = {0};
    json_t *list = json_array();
    statistics_histogram(&analysis->profile, &analysis->selection.filter, &bins);
    for (size_t i = 0; i < bins.count; i++) {
        const struct bin *bin = &bins.items[i];
        json_array_append_new(
            list, json_integers((int64_t[]){bin->min_bytes, bin->max_bytes, bin->count}, 3));
    }
    array_free(&bins);
    return list;
}

static json_t *warnings_json(const struct draft *draft) {
    const struct analysis *baseline = draft->content->options->baseline;
    g_auto(GStrv) notices =
        notices_list(&draft->content->analysis->profile, baseline ? &baseline->profile : NULL);
    json_t *list = json_array();
    for (size_t i = 0; notices[i] && i < draft->detail.most_listed; i++)
        json_array_append_new(list, draft_name(draft, notices[i]));
    return list;
}

void draft_add_findings(struct draft *draft) {
    const struct analysis *analysis = draft->content->analysis;
    const struct profile *profile = &analysis->profile;
    json_t *data = draft->data;
    leak_report_finish(&draft->content->leaks);
    g_autofree char *run = wording_run(profile), *rss_gap = wording_rss_gap(profile);
    json_set_text(data, "title", text_basename(profile->processes.items[0]->file));
    json_object_set_new(data, "run", draft_name(draft, run));
    json_set_bool(data, "complete", profile_ending(profile) == ENDING_COMPLETE);
    json_object_set_new(data, "warnings", warnings_json(draft));
    json_set_text(data, "rssGap", rss_gap ? rss_gap : "");
    json_object_set_new(data, "leaks",
                        leak_lines_metric(profile) ? leaks_json(draft) : json_null());
    json_object_set_new(data, "peak", peak_json(draft));
    json_object_set_new(data, "captures", captures_json(draft));
    json_object_set_new(data, "histogram", histogram_json(analysis));
}
