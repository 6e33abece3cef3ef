/* What a page says in words: the run, its warnings, the leak report and the Info tab. */
#include "analysis/views/statistics.h"
#include "base/text.h"
#include "render/json.h"
#include "render/notices.h"
#include "render/page/draft.h"
#include "render/text/info.h"
#include "render/wording.h"

static json_t *suspect_json(struct draft *draft, const struct progression *progression,
                            size_t rank) {
    const struct content *content = draft->content;
    const struct suspect *suspect = &content->suspects.ranked.items[rank];
    g_autofree char *reason = wording_reason(&content->suspects, suspect);
    json_t *object = json_object();
    json_set_int(object, "frame", draft_frame(draft, suspect->frame));
    json_set_text(object, "verdict", verdict_names[suspect->judgement.verdict]);
    json_set_text(object, "reason", reason);
    json_set_int(object, "growth", suspect->judgement.growth_bytes);
    json_set_int(object, "perSecond", suspect->judgement.bytes_per_second);
    json_set_int(object, "left", suspect->left.value);
    json_set_int(object, "blocks", suspect->left.count);
    json_set_int(object, "most", suspect->most);
    json_set_int(object, "atPeak", suspect->at_peak);
    json_set_bool(object, "notable", suspect_is_notable(&content->suspects, rank));
    if (content->options->baseline)
        json_set_text(object, "baseline", progression_word(progression, suspect));
    return object;
}

static json_t *leaks_json(struct draft *draft) {
    const struct content *content = draft->content;
    const struct suspects *suspects = &content->suspects;
    size_t listed = MIN(suspects->ranked.count, draft->detail.most_listed);
    const struct progression *progression = content_progression(draft->content);
    g_autofree char *sentence = wording_growth(suspects);
    json_t *leaks = json_object(), *sites = json_array(), *gone = json_array();
    for (size_t rank = 0; rank < listed; rank++)
        json_array_append_new(sites, suspect_json(draft, progression, rank));
    for (size_t i = 0; i < progression->gone.count; i++)
        json_array_append_new(gone, json_integer(draft_frame(draft, progression->gone.items[i])));
    json_object_set_new(leaks, "sites", sites);
    json_object_set_new(leaks, "gone", gone);
    json_set_text(leaks, "metric", suspects_metric(&content->analysis->profile)->name);
    json_set_text(leaks, "sentence", sentence);
    json_set_bool(leaks, "judged", suspects->any_judged);
    json_set_int(leaks, "left", suspects->left_bytes);
    json_set_int(leaks, "unlisted", (int64_t)(suspects->ranked.count - listed));
    json_set_int(leaks, "arenasFrame", draft_frame(draft, suspects->arenas));
    return leaks;
}

static json_t *peak_json(struct draft *draft) {
    const struct suspects *suspects = &draft->content->suspects;
    const struct selection *selection = &draft->content->analysis->selection;
    const struct suspect *largest = suspects_largest_at_peak(suspects);
    if (!largest)
        return json_null();
    json_t *peak = json_object();
    json_set_int(peak, "frame", draft_frame(draft, largest->frame));
    json_set_int(peak, "share", largest->at_peak);
    json_set_int(peak, "bytes", suspects->peak_bytes);
    json_set_bool(peak, "isBound", selection->profile->processes.count > 1);
    if (profile_metric(selection->profile, METRIC_GROWTH))
        json_set_int(peak, "timeNs", selection->profile->ticks.items[suspects->peak_tick].end_ns);
    return peak;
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
                                                   draft_name(draft, rows.items[row].value)));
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
    g_autofree char *run = wording_run(profile), *rss_gap = wording_rss_gap(profile);
    json_set_text(data, "title", text_basename(profile->processes.items[0]->path));
    json_object_set_new(data, "run", draft_name(draft, run));
    json_set_bool(data, "complete", profile_ending(profile) == ENDING_COMPLETE);
    json_object_set_new(data, "warnings", warnings_json(draft));
    json_set_text(data, "rssGap", rss_gap ? rss_gap : "");
    json_object_set_new(data, "leaks", suspects_metric(profile) ? leaks_json(draft) : json_null());
    json_object_set_new(data, "peak", peak_json(draft));
    json_object_set_new(data, "captures", captures_json(draft));
    json_object_set_new(data, "histogram", histogram_json(analysis));
}
