#include "tui/tui.h"

#include "cli/report.h"

static int run(void *data, const text_array *operands, struct error *err) {
    struct report_settings *settings = data;
    struct report report = {0};
    bool ok = terminal_check(err) &&
              report_begin(&report, settings, operands, &(struct report_plan){0}, err);
    if (ok) {
        g_autofree char *page_path =
            inputs_report_path(&report.inputs, "flamegraph", "html", false);
        struct app_options options = {.baseline = report_baseline(&report),
                                      .suppressions = &report.suppressions,
                                      .source_policy = settings_source_policy(&settings->source),
                                      .page_path = page_path,
                                      .names_metric =
                                          settings->analysis.options.selection.metric != NULL};
        ok = tui_run(&report.analysis, &options, err);
    }
    return report_finish(&report, ok, err);
}

const struct command tui_command = {
    .name = "tui",
    .operands = "[CAPTURE...]",
    .summary = "Explore a capture in the terminal",
    .description =
        "Shows the leak report, the tree, a flame graph and the table of functions, at full\n"
        "detail, under a timeline that they all follow. Press ? there for the keys.",
    .examples = "tracekit tui out.bin\n"
                "tracekit tui fixed.bin --baseline out.bin",
    .options = (const struct option_group *const[]){&suppressions_option, &baseline_option,
                                                    &source_options, &selection_options,
                                                    &store_options, NULL},
    .settings_size = sizeof(struct report_settings),
    .run = run,
};
