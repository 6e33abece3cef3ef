#include "render/peak.h"

#include "cli/report.h"

enum { USUAL_ROWS = 10 };

struct settings {
    struct report_settings report;
    const char *each;
    int64_t rows, peak_limit, leaked_limit;
};

#define FIELD(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Report",
    (const struct option_spec[]){
        {"each", 0, OPTION_TEXT, FIELD(each), "KEY",
         .help = "Give each process, each thread, or each value of the label KEY a row with its "
                 "own peak"},
        {"max-rows", 'r', OPTION_COUNT, FIELD(rows), "N",
         .help = "Show N lines and N rows (default 10; in JSON, all)", .least = 1},
        {0},
    },
};

static const struct option_group limit_options = {
    "Gates",
    (const struct option_spec[]){
        {"fail-on-peak", 0, OPTION_SIZE, FIELD(peak_limit), "SIZE",
         .help = "Exit with 1 if the peak, or with --each any row's, was above SIZE"},
        {"fail-on-leaked", 0, OPTION_SIZE, FIELD(leaked_limit), "SIZE",
         .help = "Exit with 1 if more than SIZE was left at the end, or with --each by any row"},
        {0},
    },
};

static bool check_metric(const struct analysis *analysis, struct error *err) {
    if (analysis->selection.metric->rule == RULE_PEAK)
        return true;
    if (profile_metric(&analysis->profile, METRIC_PEAK))
        return error_set(err, "peak always goes by the peak; for another metric, use `tracekit "
                              "summary`");
    return error_set(err,
                     "%s: this profile does not say what was held at the peak; try "
                     "`tracekit summary`",
                     analysis->profile.processes.items[0]->file);
}

static void add_gates(struct report *report, const struct settings *settings,
                      const struct peak_report *peak) {
    struct selection highest = report->analysis.selection, left = highest;
    left.metric = profile_metric(&report->analysis.profile, METRIC_LEAKS);
    struct peak_row whole = {NULL, peak->peak_bytes, peak->bound_bytes, peak->leaked_bytes};
    const struct peak_row *rows = peak->each ? peak->rows.items : &whole;
    size_t count = peak->each ? peak->rows.count : 1;
    g_autofree struct gate_row *peaks = memory_new(struct gate_row, count);
    g_autofree struct gate_row *leaks = memory_new(struct gate_row, count);
    for (size_t i = 0; i < count; i++) {
        peaks[i] = (struct gate_row){rows[i].name, rows[i].peak_bytes, rows[i].bound_bytes};
        leaks[i] = (struct gate_row){rows[i].name, rows[i].leaked_bytes, rows[i].leaked_bytes};
    }
    gates_add_rows(&report->gates,
                   (struct gate){SETTING_FAIL_ON_PEAK, "the peak", "bytes",
                                 .limit = settings->peak_limit, .key = peak->each},
                   &highest, peaks, count);
    gates_add_rows(&report->gates,
                   (struct gate){SETTING_FAIL_ON_LEAKED, "what was left", "bytes",
                                 .limit = settings->leaked_limit, .key = peak->each},
                   &left, leaks, count);
}

static void print(struct report *report, const struct settings *settings,
                  const struct peak_report *peak) {
    bool json = settings->report.output.json;
    struct sources sources;
    sources_init(&sources, &report->analysis.profile,
                 settings_source_policy(&settings->report.source));
    struct peak_options options = {
        .gates = &report->gates,
        .sources = &sources,
        .most_rows = (size_t)option_or(settings->rows, json ? INT64_MAX : USUAL_ROWS)};
    OUTPUT_PRINTER(settings->report.output, peak)(peak, &options, report->output.file);
    sources_free(&sources);
}

static int run(void *data, const text_array *operands, struct error *err) {
    static const char *const metrics[] = {METRIC_PEAK, NULL};
    struct settings *settings = data;
    struct report report;
    struct peak_report peak = {0};
    bool ok = report_begin(&report, &settings->report, operands,
                           &(struct report_plan){.metrics = metrics}, err) &&
              check_metric(&report.analysis, err) &&
              peak_report_build(&peak, &report.analysis, settings->each, err);
    if (ok) {
        add_gates(&report, settings, &peak);
        print(&report, settings, &peak);
    }
    enum status status = report_finish(&report, ok, err); /* the gates borrow the rows' names */
    peak_report_free(&peak);
    return status;
}

const struct command peak_command = {
    .name = "peak",
    .operands = "[CAPTURE...]",
    .summary = "Show what made the peak, and hold the heap against the RSS",
    .description =
        "Lists the lines of your code that held memory at the heap's peak, largest first.\n"
        "Draws the heap and the resident size (RSS), and says why they are far apart if they\n"
        "are. With --each, a row's peak is the most that its own blocks held at once, and\n"
        "the gates apply to each row.",
    .examples = "tracekit peak out.bin\n"
                "tracekit peak --workers --each process --fail-on-peak 500MB\n"
                "tracekit peak --each test --fail-on-peak 100MB   # pytest's\n"
                "tracekit peak --each thread --json",
    .options = (const struct option_group *const[]){&own_options, &source_options, &limit_options,
                                                    &gate_options, &json_option, &markdown_option,
                                                    &output_options, &selection_options,
                                                    &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
