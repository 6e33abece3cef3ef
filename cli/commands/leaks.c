#include "cli/report.h"
#include "render/leaks_json.h"

struct settings {
    struct report_settings report;
};

static int run(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    struct report report;
    struct report_plan plan = {.metric = METRIC_LEAKS};
    bool ok = report_begin(&report, &settings->report, operands, &plan, err);
    if (ok)
        leaks_json_print(&report.analysis, report.output.file);
    return report_finish(&report, ok, err);
}

const struct command leaks_command = {
    .name = "leaks",
    .operands = "[CAPTURE...]",
    .summary = "List sites by the bytes that they left",
    .description = "Lists sites by the bytes that they left at the end, as JSON.",
    .examples = "tracekit leaks --json",
    .options =
        (const struct option_use[]){
            USE_JSON_OPTION, USE_OUTPUT_OPTIONS, USE_SELECTION_OPTIONS, USE_STORE_OPTIONS, {0}},
    .settings_size = sizeof(struct settings),
    .run = run,
};
