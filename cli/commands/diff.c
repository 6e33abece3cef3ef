#include "render/diff.h"

#include "analysis/leaks/report.h"
#include "base/quantity.h"
#include "cli/report.h"

enum { USUAL_ROWS = 10 };

struct settings {
    struct report_settings report;
    int64_t rows;
    const char *limit;
};

static const struct option_group own_options = {
    "Report",
    (const struct option_spec[]){
        {"max-rows", 'r', OPTION_COUNT, offsetof(struct settings, rows), "N",
         .help = "Show N rows of each table (default 10; in JSON, all functions and 200 stacks)",
         .least = 1},
        {0},
    },
};

static const struct option_group limit_options = {
    "Gates",
    (const struct option_spec[]){
        {"fail-on-increase", 0, OPTION_TEXT, offsetof(struct settings, limit), "SIZE|PERCENT",
         .help = "Exit with 1 if the total rose by more than this, such as 5MB or 10%"},
        {0},
    },
};

static bool parse_limit(const char *text, const char *unit, int64_t before, int64_t *limit,
                        struct error *err) {
    bool share = strchr(text, '%');
    if (share ? !quantity_parse_percent(text, limit, err)
              : !quantity_parse_in(unit, text, limit, err))
        return error_set(err, "--fail-on-increase: %s", err->message);
    if (share)
        *limit = (int64_t)MIN((long double)magnitude(before) * *limit / 1e6L, 0x1p62L);
    return true;
}

static bool add_gate(struct report *report, const char *text, const struct comparison *comparison,
                     struct error *err) {
    int64_t before = comparison->total[BEFORE].value;
    struct gate gate = {SETTING_FAIL_ON_INCREASE, "the change",
                        report->analysis.selection.metric->unit,
                        .value = comparison->total[AFTER].value - before, .is_change = true};
    if (!parse_limit(text, gate.unit, before, &gate.limit, err))
        return false;
    gates_add(&report->gates, gate, &report->analysis.selection, CLAIM_TOTAL);
    return true;
}

static void print(struct report *report, const struct settings *settings,
                  const struct comparison *comparison) {
    bool json = settings->report.output.json;
    struct diff_report diff = {.sides = {&report->baseline, &report->analysis},
                               .comparison = comparison,
                               .gates = &report->gates,
                               .most_rows = json && settings->rows == OPTION_UNSET
                                                ? SIZE_MAX
                                                : (size_t)option_or(settings->rows, USUAL_ROWS)};
    struct leak_report leaks = {0};
    if (quantity_kind(report->analysis.selection.metric->unit) == QUANTITY_SIZE &&
        profile_traces_heap(&report->baseline.profile) &&
        profile_traces_heap(&report->analysis.profile)) {
        leak_report_build(&leaks, &report->analysis, &report->suppressions, &report->baseline);
        diff.outcome = &leaks.compared.outcome;
    }
    OUTPUT_PRINTER(settings->report.output, diff)(&diff, report->output.file);
    leak_report_free(&leaks);
}

static int run(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    if (operands->count != 2) {
        error_format(err, "diff takes two captures: tracekit diff BEFORE AFTER");
        return STATUS_ERROR;
    }
    array_push(&settings->report.baselines, operands->items[0]);
    struct report report;
    struct comparison comparison = {0};
    bool ok = report_begin(&report, &settings->report, operands,
                           &(struct report_plan){.first_input = 1}, err);
    if (ok)
        comparison_build(&comparison, &report.baseline, &report.analysis, &report.suppressions);
    ok = ok && (!settings->limit || add_gate(&report, settings->limit, &comparison, err));
    if (ok)
        print(&report, settings, &comparison);
    comparison_free(&comparison);
    array_free(&settings->report.baselines);
    return report_finish(&report, ok, err);
}

const struct command diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .summary = "Show which leaks were fixed or are new, and what grew and shrank",
    .description =
        "Says first which leaks were fixed, which are new and which remain, if both runs\n"
        "have a timeline of the heap. Then compares one selection, by function and by\n"
        "stack. Moved lines, renamed functions, another checkout and another virtual\n"
        "environment do not matter. Give both runs the same work: a leak is not called\n"
        "fixed if the later run is much shorter, or cannot be judged.",
    .examples = "tracekit diff before.bin after.bin --leaks\n"
                "tracekit diff main.tkdb out.bin --fail-on-increase 10%",
    .options = (const struct option_group *const[]){&own_options, &suppressions_option,
                                                    &limit_options, &gate_options, &json_option,
                                                    &markdown_option, &output_options,
                                                    &selection_options, &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
