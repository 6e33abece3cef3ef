#include "render/leaks.h"
#include "analysis/leaks/evidence.h"
#include "render/doubts.h"
#include "render/json/findings.h"
#include "render/json/gates.h"
#include "render/json/outcome.h"
#include "render/wording.h"

enum { MOST_STACKS = 5, MOST_WITH_STACKS = 100 };

static json_t *stacks_json(const struct leak_report *report, const struct leaks_options *options,
                           const struct stack_evidence *evidence, size_t rank) {
    size_t first = evidence->first[rank], count = evidence->first[rank + 1] - first;
    size_t usual = rank < MOST_WITH_STACKS ? MOST_STACKS : 1;
    json_t *list = json_array();
    for (size_t i = 0; i < (options->stacks ? count : MIN(count, usual)); i++) {
        const struct evidence_stack *stack = &evidence->stacks.items[first + i];
        json_array_append_new(list, json_pack("{sI sI so}", "bytes", (json_int_t)stack->left.value,
                                              "count", (json_int_t)stack->left.count, "frames",
                                              json_stack(&report->analysis->profile.catalog,
                                                         &evidence->outline.stacks, stack->stack)));
    }
    return list;
}

static json_t *shares_json(const struct leak_report *report, uint32_t frame) {
    json_t *list = json_array();
    for (size_t i = 0; i < report->lines.shares.count; i++) {
        const struct leak_line_share *share = &report->lines.shares.items[i];
        if (share->frame == frame)
            json_array_append_new(
                list,
                json_pack(
                    "{sI sI sI}", "pid",
                    (json_int_t)report->analysis->profile.processes.items[share->process]->pid,
                    "bytes", (json_int_t)share->left_bytes, "growth_bytes",
                    (json_int_t)share->judgement.growth_bytes));
    }
    return list;
}

static json_t *baseline_json(const char *status, struct function_leaks before) {
    return json_pack("{ss sI sI}", "status", status, "bytes", (json_int_t)before.left_bytes,
                     "growth_bytes", (json_int_t)before.growth_bytes);
}

static json_t *site_json(const struct leak_report *report, const struct leaks_options *options,
                         const struct stack_evidence *evidence, size_t rank) {
    const struct profile *profile = &report->analysis->profile;
    const struct leak_line *leak_line = &report->lines.ranked.items[rank];
    g_autofree char *reason = wording_reason(&report->lines, leak_line);
    g_autofree char *statement = sources_statement(options->sources, leak_line->frame);
    json_t *site = json_pack("{ss}", "verdict", verdict_names[leak_line->judgement.verdict]);
    json_object_update_new(site, json_frame(&profile->catalog, leak_line->frame));
    json_set_int(site, "bytes", leak_line->left.value);
    json_set_int(site, "count", leak_line->left.count);
    json_set_int(site, "growth_bytes", leak_line->judgement.growth_bytes);
    json_set_int(site, "bytes_per_second", leak_line->judgement.bytes_per_second);
    json_set_int(site, "most_bytes", leak_line->most);
    json_set_int(site, "peak_bytes", leak_line->at_peak);
    json_set_text(site, "reason", reason);
    if (statement) {
        json_set_text(site, "source", statement);
        json_set_bool(site, "source_is_newer",
                      sources_file(options->sources, leak_line->frame)->newer);
    }
    if (profile_metric(profile, METRIC_OBJECTS))
        json_set_int(site, "objects", leak_line->objects);
    if (profile->processes.count > 1)
        json_object_set_new(site, "processes", shares_json(report, leak_line->frame));
    if (report->baseline)
        json_object_set_new(site, "baseline",
                            baseline_json(baseline_word(&report->compared, leak_line),
                                          baseline_before(&report->compared, leak_line->frame)));
    json_object_set_new(site, "curve", json_integers(leak_line->spark, SPARK_POINTS));
    json_set_int(site, "stack_count", (int64_t)(evidence->first[rank + 1] - evidence->first[rank]));
    json_object_set_new(site, "stacks", stacks_json(report, options, evidence, rank));
    return site;
}

static json_t *processes_json(const struct leak_report *report) {
    const struct profile *profile = &report->analysis->profile;
    json_t *list = json_array();
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        json_t *object = json_object();
        json_set_text(object, "file", process->path);
        json_set_int(object, "pid", process->pid);
        json_set_bool(object, "complete", process->ending == ENDING_COMPLETE);
        json_set_int(object, "leaked_bytes", report->lines.by_process[i].left_bytes);
        json_set_int(object, "peak_bytes", process->peak_bytes);
        json_set_int(object, "common_peak_bytes", report->lines.by_process[i].at_peak);
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *suppressions_json(const struct suppressions *suppressions) {
    json_t *list = json_array();
    for (size_t i = 0; i < suppressions->rules.count; i++) {
        const struct suppression *rule = &suppressions->rules.items[i];
        json_array_append_new(list, json_pack("{so sI sI}", "pattern", json_text(rule->pattern),
                                              "bytes", (json_int_t)rule->suppressed.value, "count",
                                              (json_int_t)rule->suppressed.count));
    }
    return list;
}

static json_t *gone_json(const struct leak_report *report) {
    json_t *list = json_array();
    for (size_t i = 0; i < report->compared.gone.count; i++) {
        uint32_t frame = report->compared.gone.items[i];
        json_t *site = json_frame(&report->analysis->profile.catalog, frame);
        json_object_set_new(site, "baseline",
                            baseline_json("gone", report->compared.before.items[frame]));
        json_array_append_new(list, site);
    }
    return list;
}

void leaks_print_json(const struct leak_report *report, const struct leaks_options *options,
                      FILE *out) {
    const struct profile *profile = &report->analysis->profile;
    const struct leak_lines *leak_lines = &report->lines;
    json_t *document = json_report(profile, report->baseline ? &report->baseline->profile : NULL);
    json_set_int(document, "peak_bytes", leak_lines->peak_bytes);
    json_set_int(document, "leaked_bytes", leak_lines->left_bytes);
    json_set_int(document, "growth_bytes", leak_lines->growth_bytes);
    json_set_int(document, "suppressed_bytes", leak_lines->suppressed_bytes);
    json_object_set_new(document, "lost_bytes",
                        report->lost.is_known ? json_integer(report->lost.amount.value)
                                              : json_null());
    json_object_set_new(document, "lost_at", lost_lines_json(report));
    g_autofree char *doubt = doubt_sentence(leak_lines->doubt);
    json_set_bool(document, "judged", !doubt);
    if (doubt)
        json_set_text(document, "why_unjudged", doubt);
    json_object_set_new(document, "gates", gates_json(options->gates));
    json_object_set_new(document, "processes", processes_json(report));
    json_object_set_new(document, "suppressions", suppressions_json(&report->suppressions));
    if (report->baseline) {
        const struct outcome *outcome = &report->compared.outcome;
        json_object_set_new(document, "outcome", outcome_json(outcome, &profile->catalog));
        json_object_set_new(document, "renamed",
                            renames_json(&outcome->renames, &profile->catalog));
        json_object_set_new(document, "gone", gone_json(report));
    }

    struct stack_evidence evidence;
    evidence_gather(&evidence, report->analysis, leak_lines);
    struct json_stream stream = json_stream_begin(out, document);
    json_stream_array(&stream, "findings");
    for (size_t i = 0; i < report->findings.ranked.count; i++)
        json_stream_item(&stream,
                         finding_json(report, &report->findings.ranked.items[i], options->sources));
    json_stream_array(&stream, "sites");
    for (size_t rank = 0; rank < leak_lines->ranked.count; rank++)
        if (options->all || leak_lines->ranked.items[rank].left.value ||
            leak_lines->ranked.items[rank].objects || leak_line_is_notable(leak_lines, rank))
            json_stream_item(&stream, site_json(report, options, &evidence, rank));
    json_stream_end(&stream);
    evidence_free(&evidence);
}
