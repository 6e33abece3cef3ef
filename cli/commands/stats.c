#include "render/stats.h"

#include "cli/report.h"

enum { USUAL_TOP = 5 };

struct settings {
    struct report_settings report;
    int64_t top;
};

static const struct option_group own_options = {
    "Report",
    (const struct option_spec[]){
        {"num-largest", 'n', OPTION_COUNT, offsetof(struct settings, top), "N",
         .help = "List the top N lines and modules (default 5)", .least = 1},
        {0},
    },
};

static int run(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    bool json = settings->report.output.json;
    struct report_plan plan = {.metrics = (const char *const[]){METRIC_ALLOCATED, NULL},
                               .kind = json ? "stats" : NULL,
                               .extension = "json",
                               .keeps_suffix = true};
    struct report report;
    bool ok = report_begin(&report, &settings->report, operands, &plan, err);
    if (ok)
        (json ? stats_print_json : stats_print_text)(
            &report.analysis, (enum grouping)option_or(settings->report.grouping, GROUP_LINE),
            (size_t)option_or(settings->top, USUAL_TOP), report.output.file);
    return report_finish(&report, ok, err);
}

const struct command stats_command = {
    .name = "stats",
    .operands = "[CAPTURE...]",
    .summary = "Give totals, sizes, top lines, and the heap against RSS",
    .description =
        "Counts every allocation, freed or not, and sets the heap against the resident size.\n"
        "As in memray, --json writes a file: tracekit-stats-NAME.json.",
    .examples = "tracekit stats out.bin\ntracekit stats --json -o - -n 10 out.bin",
    .options = (const struct option_group *const[]){&own_options, &grouping_option, &json_option,
                                                    &output_options, &selection_options,
                                                    &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
