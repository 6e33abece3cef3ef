#include "render/text/info.h"

#include "cli/report.h"

static int run(void *data, const text_array *operands, struct error *err) {
    struct report_settings *settings = data;
    struct report report;
    struct report_plan plan = {.without_selection = true};
    bool ok = report_begin(&report, settings, operands, &plan, err);
    if (ok)
        (settings->output.json ? info_print_json : info_print_text)(&report.analysis.profile,
                                                                    report.output.file);
    return report_finish(&report, ok, err);
}

const struct command info_command = {
    .name = "info",
    .operands = "[CAPTURE...]",
    .summary = "Describe a capture: format, run, metrics, warnings",
    .description =
        "Describes each capture: its format, the run, whether it is complete, the metrics\n"
        "that it offers, and anything that is missing.",
    .examples = "tracekit info out.bin\ntracekit info --json out.bin",
    .options =
        (const struct option_group *const[]){&json_option, &output_options, &store_options, NULL},
    .settings_size = sizeof(struct report_settings),
    .run = run,
};
