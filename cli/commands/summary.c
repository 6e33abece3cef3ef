#include "render/summary.h"

#include "cli/report.h"

enum { USUAL_ROWS = 25 };

struct settings {
    struct report_settings report;
    int64_t column, rows;
};

static const struct option_group own_options = {
    "Report",
    (const struct option_spec[]){
        {"sort-column", 's', OPTION_COUNT, offsetof(struct settings, column), "N",
         .help = "Sort by total (1 or 2, the default), own (3 or 4) or count (5)", .least = 1,
         .most = 5},
        {"max-rows", 'r', OPTION_COUNT, offsetof(struct settings, rows), "N",
         .help = "Show N rows (default 25; all in JSON)", .least = 1},
        {0},
    },
};

static int run(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    bool json = settings->report.output.json;
    struct summary_options options = {
        .grouping = (enum grouping)option_or(settings->report.grouping, GROUP_FUNCTION),
        .order = (enum function_order)((option_or(settings->column, 1) - 1) / 2),
        .most_rows = (size_t)option_or(settings->rows, json ? INT64_MAX : USUAL_ROWS),
        .print = OUTPUT_PRINTER(settings->report.output, summary)};
    struct report report;
    bool ok = report_begin(&report, &settings->report, operands, &(struct report_plan){0}, err);
    if (ok)
        summary_print(&report.analysis, &options, report.output.file);
    return report_finish(&report, ok, err);
}

const struct command summary_command = {
    .name = "summary",
    .operands = "[CAPTURE...]",
    .summary = "Tabulate own and total values by function",
    .description =
        "Gives each function's total (with what it calls; recursion counts once) and its own\n"
        "share of the selection, which is the peak unless you choose another.",
    .examples =
        "tracekit summary out.bin\ntracekit summary out.bin --leaks -s 3 --group-by package",
    .options = (const struct option_group *const[]){&own_options, &grouping_option, &json_option,
                                                    &markdown_option, &output_options,
                                                    &selection_options, &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
