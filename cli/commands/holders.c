#include "render/holders.h"

#include "cli/report.h"

enum { USUAL_PATHS = 30 };

struct settings {
    struct report_settings report;
    int64_t paths;
    bool all, last;
};

#define FIELD(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Report",
    (const struct option_spec[]){
        {"max-rows", 'r', OPTION_COUNT, FIELD(paths), "N",
         .help = "Show at most N paths (default 30; in JSON and with --all, all)", .least = 1},
        {"all", 0, OPTION_FLAG, FIELD(all),
         .help = "Also show small paths, and what Python's start-up and imports hold"},
        {"last", 0, OPTION_FLAG, FIELD(last),
         .help = "Show the census at exit, even if the program had let go of what grew"},
        {0},
    },
};

static bool choose_metric(struct selection_options *selection, struct error *err) {
    if (selection->metric && !g_str_equal(selection->metric, METRIC_HELD))
        return error_set(err, "holders always goes by what is held; for another metric, use "
                              "`tracekit tree`");
    selection->metric = METRIC_HELD;
    return true;
}

static void print(struct report *report, const struct settings *settings) {
    struct analysis *analysis = &report->analysis;
    bool json = settings->report.output.json;
    bool all = settings->all || settings->report.analysis.options.selection.filter.focus.count;
    struct holders_options options = {
        .most_paths =
            (size_t)option_or(settings->paths, json || settings->all ? INT64_MAX : USUAL_PATHS),
        .all = all};
    struct holders holders;
    holders_build(&holders, analysis, settings->last);
    (json ? holders_print_json : holders_print_text)(&holders, &options, report->output.file);
    holders_free(&holders);
}

static int run(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    if (!choose_metric(&settings->report.analysis.options.selection, err))
        return STATUS_ERROR;
    struct report report;
    bool ok = report_begin(&report, &settings->report, operands, &(struct report_plan){0}, err);
    if (ok)
        print(&report, settings);
    return report_finish(&report, ok, err);
}

const struct command holders_command = {
    .name = "holders",
    .operands = "[CAPTURE...]",
    .summary = "Show what keeps the memory alive, and which of that grows",
    .description =
        "Prints the reference paths that hold the live blocks, from the censuses that\n"
        "`tracekit record` takes: first those that were still rising, then the largest.\n"
        "Each has its growth since the first census, its types, and the line that\n"
        "allocated most of it. Other reports show the same paths with --metric held.",
    .examples = "tracekit holders out.bin\n"
                "tracekit holders --workers --from 10s --focus cache\n"
                "tracekit flamegraph --metric held",
    .options = (const struct option_group *const[]){&own_options, &json_option, &output_options,
                                                    &selection_options, &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
