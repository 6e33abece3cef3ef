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
    .options = (const struct option_group *const[]){&output_options, &selection_options,
                                                    &store_options, NULL},
    .settings_size = sizeof(struct report_settings),
    .run = run,
};
