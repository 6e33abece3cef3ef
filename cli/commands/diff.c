#include "render/diff.h"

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

static int run(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    if (operands->count != 2) {
        error_format(err, "diff takes two captures: tracekit diff BEFORE AFTER");
        return STATUS_ERROR;
    }
    bool json = settings->report.output.json;
    array_push(&settings->report.baselines, operands->items[0]);
    struct report report;
    struct comparison comparison = {0};
    bool ok = report_begin(&report, &settings->report, operands,
                           &(struct report_plan){.first_input = 1}, err);
    if (ok)
        comparison_build(&comparison, &report.baseline, &report.analysis, &report.suppressions);
    ok = ok && (!settings->limit || add_gate(&report, settings->limit, &comparison, err));
    struct diff_report diff = {{&report.baseline, &report.analysis},
                               &comparison,
                               &report.gates,
                               json && settings->rows == OPTION_UNSET
                                   ? SIZE_MAX
                                   : (size_t)option_or(settings->rows, USUAL_ROWS)};
    if (ok)
        (json ? diff_print_json : diff_print_text)(&diff, report.output.file);
    comparison_free(&comparison);
    array_free(&settings->report.baselines);
    return report_finish(&report, ok, err);
}

const struct command diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .summary = "Show what grew, shrank, came and went between two runs",
    .description =
        "Compares one selection of two runs, by function and by stack. Functions match by\n"
        "name and file, so moved lines, another checkout or another virtual environment do\n"
        "not matter.",
    .examples = "tracekit diff before.bin after.bin --leaks\n"
                "tracekit diff main.tkdb out.bin --fail-on-increase 10%",
    .options =
        (const struct option_group *const[]){&own_options, &suppressions_option, &limit_options,
                                             &gate_options, &json_option, &output_options,
                                             &selection_options, &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
