#include "render/text/tree.h"

#include "cli/report.h"

enum { TEXT_STACKS = 20, JSON_STACKS = 200 };

struct settings {
    struct report_settings report;
    int64_t stacks;
    bool inverted;
};

static const struct option_group own_options = {
    "Report",
    (const struct option_spec[]){
        {"biggest-allocs", 'b', OPTION_COUNT, offsetof(struct settings, stacks), "N",
         .help = "Show the N biggest stacks (default 20; 200 in JSON)", .least = 1},
        {"inverted", 0, OPTION_FLAG, offsetof(struct settings, inverted),
         .help = "Begin at the functions that allocate, and branch to their callers"},
        {0},
    },
};

static int run(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    bool json = settings->report.output.json;
    struct tree_options options = {
        .grouping = (enum grouping)option_or(settings->report.grouping, GROUP_LINE),
        .most_stacks = (size_t)option_or(settings->stacks, json ? JSON_STACKS : TEXT_STACKS),
        .inverted = settings->inverted,
        .json = json};
    struct report report;
    bool ok = report_begin(&report, &settings->report, operands, &(struct report_plan){0}, err);
    if (ok)
        tree_print(&report.analysis, &options, report.output.file);
    return report_finish(&report, ok, err);
}

const struct command tree_command = {
    .name = "tree",
    .operands = "[CAPTURE...]",
    .summary = "Print the biggest stacks as a call tree",
    .description =
        "Prints the biggest stacks of the selection as a tree. Every line has its exact\n"
        "total; the stacks that are left out show as a remainder.",
    .examples = "tracekit tree out.bin\ntracekit tree out.bin --leaks --inverted -b 5",
    .options = (const struct option_group *const[]){&own_options, &grouping_option, &json_option,
                                                    &output_options, &selection_options,
                                                    &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
