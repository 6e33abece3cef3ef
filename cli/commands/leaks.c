#include "render/leaks.h"

#include "cli/report.h"

struct settings {
    struct report_settings report;
    bool all, stacks;
    int64_t growth_limit, leaked_limit, lost_limit, peak_limit;
};

#define FIELD(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Report",
    (const struct option_spec[]){
        {"all", 0, OPTION_FLAG, FIELD(all), .help = "List the small sites too"},
        {"stacks", 0, OPTION_FLAG, FIELD(stacks), .help = "Show each site's stacks"},
        {0},
    },
};

static const struct option_group limit_options = {
    "Gates",
    (const struct option_spec[]){
        {"fail-on-growth", 0, OPTION_SIZE, FIELD(growth_limit), "SIZE",
         .help = "Exit with 1 if the growing sites grew by more than SIZE"},
        {"fail-on-leaked", 0, OPTION_SIZE, FIELD(leaked_limit), "SIZE",
         .help = "Exit with 1 if more than SIZE was left at the end"},
        {"fail-on-lost", 0, OPTION_SIZE, FIELD(lost_limit), "SIZE",
         .help = "Exit with 1 if more than SIZE was lost: nothing points to it"},
        {"fail-on-peak", 0, OPTION_SIZE, FIELD(peak_limit), "SIZE",
         .help = "Exit with 1 if the peak was above SIZE"},
        {0},
    },
};

static bool check_metric(const struct analysis *analysis, struct error *err) {
    const char *path = analysis->profile.processes.items[0]->file;
    if (!leak_lines_metric(&analysis->profile))
        return error_set(err,
                         "%s: this profile does not say what memory was left; try `tracekit "
                         "summary`",
                         path);
    return g_strv_contains(leak_lines_metrics, analysis->selection.metric->name) ||
           metric_is_heap_change(analysis->selection.metric) ||
           error_set(err, "leaks always goes by growth and by what was left; for another metric, "
                          "use `tracekit summary`");
}

static void add_gates(struct report *report, const struct settings *settings,
                      const struct leak_report *leaks) {
    const struct leak_lines *leak_lines = &leaks->lines;
    const struct profile *profile = &report->analysis.profile;
    struct selection left = report->analysis.selection, peak = left;
    peak.metric = profile_metric(profile, METRIC_PEAK);
    gates_add(&report->gates,
              (struct gate){SETTING_FAIL_ON_GROWTH, "growth", "bytes", leak_lines->growth_bytes,
                            .limit = settings->growth_limit},
              &left, CLAIM_GROWTH);
    gates_add(&report->gates,
              (struct gate){SETTING_FAIL_ON_LEAKED, "what was left", "bytes",
                            leak_lines->left_bytes, .limit = settings->leaked_limit},
              &left, CLAIM_TOTAL);
    gates_add(&report->gates,
              (struct gate){SETTING_FAIL_ON_LOST, "what was lost", "bytes",
                            leaks->lost.amount.value, .limit = settings->lost_limit},
              &left, CLAIM_LOST);
    gates_add(&report->gates,
              (struct gate){SETTING_FAIL_ON_PEAK, "the peak", "bytes", leak_lines->peak_bytes,
                            .limit = settings->peak_limit},
              &peak, CLAIM_TOTAL);
}

static void print(struct report *report, const struct settings *settings) {
    struct leak_report leaks;
    struct sources sources;
    leak_report_build(&leaks, &report->analysis, &report->suppressions, report_baseline(report));
    sources_init(&sources, &report->analysis.profile,
                 settings_source_policy(&settings->report.source));
    add_gates(report, settings, &leaks);
    struct leaks_options options = {.gates = &report->gates,
                                    .sources = &sources,
                                    .all = settings->all,
                                    .stacks = settings->stacks};
    OUTPUT_PRINTER(settings->report.output, leaks)(&leaks, &options, report->output.file);
    sources_free(&sources);
    leak_report_free(&leaks);
}

static int run(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    struct report report;
    struct report_plan plan = {.metrics = leak_lines_metrics};
    bool ok = report_begin(&report, &settings->report, operands, &plan, err) &&
              check_metric(&report.analysis, err);
    if (ok)
        print(&report, settings);
    return report_finish(&report, ok, err);
}

const struct command leaks_command = {
    .name = "leaks",
    .operands = "[CAPTURE...]",
    .summary = "Find what keeps growing, and gate a build on it",
    .description =
        "Gives a finding for each cause of growth: what holds the memory, the line that\n"
        "keeps it, the line that allocates, and the process. Other lines get a verdict:\n"
        "creeping, levelled, start-up, one step, spike or cycles. A gate exits with 3, and\n"
        "says why, if the run cannot be judged. For a metric other than growth or leaks,\n"
        "use summary.",
    .examples = "tracekit leaks out.bin\n"
                "tracekit leaks --workers out.bin            # with forked workers\n"
                "tracekit leaks fixed.bin --baseline out.bin\n"
                "tracekit leaks --json --fail-on-growth 1MB",
    .options =
        (const struct option_group *const[]){&own_options, &suppressions_option, &baseline_option,
                                             &source_options, &limit_options, &gate_options,
                                             &json_option, &markdown_option, &output_options,
                                             &selection_options, &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
