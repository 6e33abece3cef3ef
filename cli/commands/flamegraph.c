#include "cli/report.h"
#include "render/page/page.h"

static int run(void *settings, const text_array *operands, struct error *err) {
    struct report report;
    struct report_plan plan = {.kind = "flamegraph", .extension = "html"};
    bool ok = report_begin(&report, settings, operands, &plan, err);
    if (ok)
        page_write(&report.analysis, report.output.file);
    return report_finish(&report, ok, err);
}

const struct command flamegraph_command = {
    .name = "flamegraph",
    .operands = "[CAPTURE...]",
    .summary = "Write the HTML report",
    .description = "Writes one HTML file that opens offline.",
    .examples = "tracekit flamegraph out.bin",
    .options =
        (const struct option_use[]){
            USE_OUTPUT_OPTIONS, USE_SELECTION_OPTIONS, USE_STORE_OPTIONS, {0}},
    .settings_size = sizeof(struct report_settings),
    .run = run,
};
