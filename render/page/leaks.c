/* A page's leak report: findings, lost blocks, lines, and what became of a baseline's findings. */
#include "render/card.h"
#include "render/doubts.h"
#include "render/json.h"
#include "render/outcome.h"
#include "render/page/draft.h"
#include "render/wording.h"

/* A card takes the room of about so many lines; and so many verdicts by process that of one. */
enum { LINES_PER_CARD = 5, SHARES_PER_LINE = 8 };

static void set_frame(struct draft *draft, json_t *object, const char *key, uint32_t frame) {
    json_set_int(object, key, draft_frame(draft, frame));
}

static json_t *leak_line_json(struct draft *draft, size_t rank) {
    const struct content *content = draft->content;
    const struct leak_line *leak_line = &content->leaks.lines.ranked.items[rank];
    g_autofree char *reason = wording_reason(&content->leaks.lines, leak_line);
    json_t *object = json_object();
    set_frame(draft, object, "frame", leak_line->frame);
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

static json_t *share_json(const struct leak_lines *leak_lines,
                          const struct leak_line_share *share) {
    const struct leak_line own = {
        .judgement = share->judgement, .left = {.value = share->left_bytes}, .most = share->most};
    g_autofree char *reason = wording_reason(leak_lines, &own);
    return json_pack("{si ss so sI sI}", "process", share->process, "verdict",
                     verdict_names[share->judgement.verdict], "reason", json_text(reason), "growth",
                     (json_int_t)share->judgement.growth_bytes, "perSecond",
                     (json_int_t)share->judgement.bytes_per_second);
}

/* Gives the first lines their verdict in each process. */
static void add_shares(const struct draft *draft, json_t *sites) {
    const struct leak_lines *leak_lines = &draft->content->leaks.lines;
    size_t room = draft->detail.most_listed * SHARES_PER_LINE;
    for (size_t rank = 0; rank < json_array_size(sites); rank++) {
        json_t *shares = json_array();
        bool fits = room > 0 || rank < leak_lines->growing_count;
        for (size_t i = 0; fits && i < leak_lines->shares.count; i++) {
            const struct leak_line_share *share = &leak_lines->shares.items[i];
            if (share->frame == leak_lines->ranked.items[rank].frame &&
                draft->processes_apart[share->process])
                json_array_append_new(shares, share_json(leak_lines, share));
        }
        room -= MIN(room, json_array_size(shares));
        json_object_set_new(json_array_get(sites, rank), "shares", shares);
    }
}

static json_t *card_json(struct draft *draft, const struct card *card) {
    json_t *list = json_array();
    for (const struct card_row *row = card->rows.items; row < card->rows.items + card->rows.count;
         row++)
        json_array_append_new(list, json_pack("{ss ss so si}", "style",
                                              card_style_names[row->style], "label", row->label,
                                              "text", draft_name(draft, row->text ? row->text : ""),
                                              "frame", draft_frame(draft, row->frame)));
    return list;
}

static json_t *put_rows(struct draft *draft, size_t rank) {
    size_t start = draft->numbers.count;
    for (size_t row = 0, last = 0; row < draft->row_findings.count; row++) {
        if (draft->row_findings.items[row] != rank)
            continue;
        numbers_put(&draft->numbers, (int64_t)(row - last));
        last = row;
    }
    return numbers_since(&draft->numbers, start);
}

static json_t *finding_json(struct draft *draft, size_t rank) {
    const struct leak_report *report = &draft->content->leaks;
    const struct finding *finding = &report->findings.ranked.items[rank];
    struct card card = card_of(report, finding, (struct card_options){.unicode = true});
    json_t *object = json_object(), *shares = json_array();
    set_frame(draft, object, "frame", finding_frame(finding, &report->lines));
    json_set_text(object, "figures", card.figures);
    json_set_int(object, "perSecond", finding->judgement.bytes_per_second);
    json_set_int(object, "most", finding->most);
    json_object_set_new(object, "card", card_json(draft, &card));
    json_object_set_new(object, "rows", put_rows(draft, rank));
    for (size_t i = 0; i < finding->shares.count; i++) {
        const struct finding_share *share = &finding->shares.items[i];
        json_array_append_new(shares, json_pack("{si sI}", "process", share->process, "growth",
                                                (json_int_t)share->growth_bytes));
    }
    json_object_set_new(object, "shares", shares);
    if (report->baseline)
        json_set_text(object, "fate",
                      fate_names[outcome_cause(&report->compared.outcome, AFTER, rank)->fate]);
    card_free(&card);
    return object;
}

static json_t *lost_json(struct draft *draft) {
    const struct lost *lost = &draft->content->leaks.lost;
    if (!lost->lines.count)
        return json_null();
    size_t listed = MIN(lost->lines.count, draft->detail.most_listed);
    json_t *lines = json_array();
    for (const struct lost_line *line = lost->lines.items; line < lost->lines.items + listed;
         line++)
        json_array_append_new(lines,
                              json_pack("{si sI sI sb}", "frame", draft_frame(draft, line->frame),
                                        "bytes", (json_int_t)line->amount.value, "blocks",
                                        (json_int_t)line->amount.count, "indirect",
                                        line->indirect_bytes == line->amount.value));
    g_autofree char *sentence =
        g_strconcat(quantity_size(lost->amount.value).text, " " WORDING_LOST, NULL);
    return json_pack("{ss so sI}", "sentence", sentence, "lines", lines, "unlisted",
                     (json_int_t)(lost->lines.count - listed));
}

static json_t *frames_json(struct draft *draft, const id_array *frames) {
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(frames->count, draft->detail.most_listed); i++)
        json_array_append_new(list, json_integer(draft_frame(draft, frames->items[i])));
    return list;
}

static json_t *cause_json(struct draft *draft, const struct cause *cause) {
    const struct cause_side *latest = &cause->sides[cause_latest(cause)];
    g_autofree char *figures = outcome_figures(cause);
    g_autofree char *objection = outcome_objection(&draft->content->leaks.compared.outcome, cause);
    json_t *object = json_pack("{ss ss ss}", "fate", fate_names[cause->fate], "figures", figures,
                               "objection", objection ? objection : "");
    set_frame(draft, object, "frame", latest->frame);
    set_frame(draft, object, "kept", latest->kept);
    json_set_bool(object, "inBaseline", cause_latest(cause) == BEFORE);
    json_object_set_new(object, "stopped", frames_json(draft, &cause->sides[BEFORE].own_lines));
    json_object_set_new(object, "began", frames_json(draft, &cause->sides[AFTER].own_lines));
    return object;
}

static json_t *outcome_json(struct draft *draft) {
    const struct leak_report *report = &draft->content->leaks;
    const struct outcome *outcome = &report->compared.outcome;
    json_t *causes = json_array();
    for (size_t i = 0; i < MIN(outcome->causes.count, draft->detail.most_listed); i++)
        json_array_append_new(causes, cause_json(draft, &outcome->causes.items[i]));
    g_autofree char *headline = outcome_headline(outcome, &report->analysis->profile.catalog);
    g_autofree char *doubt = outcome_doubt(outcome, BEFORE);
    return json_pack("{so so sb so}", "headline", draft_name(draft, headline), "causes", causes,
                     "judged", outcome_is_judged(outcome), "doubt", json_text(doubt ? doubt : ""));
}

static void add_findings(struct draft *draft, json_t *leaks) {
    const struct leak_report *report = &draft->content->leaks;
    size_t count = report->findings.ranked.count;
    size_t listed = MIN(count, draft->detail.most_listed / LINES_PER_CARD);
    json_t *findings = json_array();
    for (size_t rank = 0; rank < listed; rank++)
        json_array_append_new(findings, finding_json(draft, rank));
    json_object_set_new(leaks, "findings", findings);
    json_set_int(leaks, "unlistedFindings", (int64_t)(count - listed));
    json_object_set_new(leaks, "lost", lost_json(draft));
    json_object_set_new(leaks, "outcome", report->baseline ? outcome_json(draft) : json_null());
}

static json_t *leaks_json(struct draft *draft) {
    const struct content *content = draft->content;
    const struct leak_lines *leak_lines = &content->leaks.lines;
    size_t listed = MIN(leak_lines->ranked.count, draft->detail.most_listed);
    g_autofree char *sentence = wording_growth(leak_lines), *arenas = wording_arenas(leak_lines);
    json_t *leaks = json_object(), *sites = json_array();
    for (size_t rank = 0; rank < listed; rank++)
        json_array_append_new(sites, leak_line_json(draft, rank));
    add_shares(draft, sites);
    json_object_set_new(leaks, "sites", sites);
    add_findings(draft, leaks);
    json_set_text(leaks, "metric", leak_lines_metric(&content->analysis->profile)->name);
    json_set_text(leaks, "sentence", sentence);
    json_set_bool(leaks, "hasRates", profile_has_real_clock(&content->analysis->profile));
    json_set_bool(leaks, "judged", leak_lines->any_judged);
    g_autofree char *doubt = doubt_sentence(leak_lines->doubt);
    json_set_text(leaks, "doubt", doubt ? doubt : "");
    json_set_int(leaks, "left", leak_lines->left_bytes);
    json_set_int(leaks, "suppressed", leak_lines->suppressed_bytes);
    json_object_set_new(leaks, "rules", rules_json(draft));
    json_set_int(leaks, "unlisted", (int64_t)(leak_lines->ranked.count - listed));
    json_object_set_new(
        leaks, "advice",
        json_pack("[s* s*]", arenas, leak_lines->growing_count ? WORDING_CACHE_CAVEAT : NULL));
    return leaks;
}

void draft_add_leaks(struct draft *draft) {
    leak_report_finish(&draft->content->leaks);
    bool has_leaks = leak_lines_metric(&draft->content->analysis->profile);
    json_object_set_new(draft->data, "leaks", has_leaks ? leaks_json(draft) : json_null());
}
