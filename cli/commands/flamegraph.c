/* `flamegraph` and `table`: the same page, opened on different tabs. */
#include "base/text.h"
#include "cli/report.h"
#include "render/page/page.h"

struct settings {
    struct report_settings report;
    bool inverted, open;
    int64_t most_bytes;
};

#define FIELD(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Report",
    (const struct option_spec[]){
        {"inverted", 0, OPTION_FLAG, FIELD(inverted),
         .help = "Open with the innermost functions at the top"},
        {"max-page-size", 0, OPTION_SIZE, FIELD(most_bytes), "SIZE",
         .help = "Merge small frames and coarsen time to stay within SIZE (default 5MB)"},
        {"open", 0, OPTION_FLAG, FIELD(open), .help = "Show the page in the default browser"},
        {"temporal", 0, OPTION_IGNORED, .help = "Accepted: every page has a timeline"},
        {"no-web", 0, OPTION_IGNORED, .help = "Accepted: no page uses the network"},
        {0},
    },
};

static const struct option_group *const options[] = {
    &own_options,    &suppressions_option, &baseline_option, &source_options,
    &output_options, &selection_options,   &store_options,   NULL};

static void open_in_browser(const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(GError) failure = NULL;
    if (!g_spawn_async(NULL, (char *[]){"xdg-open", absolute, NULL}, NULL, G_SPAWN_SEARCH_PATH,
                       NULL, NULL, NULL, &failure))
        text_print_line(stderr, "tracekit: warning: cannot open a browser: %s", failure->message);
}

static int write_page(struct settings *settings, const text_array *operands, const char *kind,
                      const char *tab, struct error *err) {
    struct report report;
    struct report_plan plan = {.kind = kind, .extension = "html"};
    bool ok = report_begin(&report, &settings->report, operands, &plan, err);
    g_autofree char *path = output_is_file(&report.output) ? g_strdup(report.output.path) : NULL;
    struct page_options page = {.tab = tab,
                                .inverted = settings->inverted,
                                .most_bytes = option_or(settings->most_bytes, PAGE_USUAL_BYTES),
                                .source_policy = settings_source_policy(&settings->report.source),
                                .suppressions = &report.suppressions,
                                .baseline = report_baseline(&report)};
    ok = ok && (path || !settings->open || error_set(err, "--open needs the page in a file")) &&
         page_write(&report.analysis, &page, report.output.file, err);
    enum status status = report_finish(&report, ok, err);
    if (status != STATUS_ERROR && settings->open)
        open_in_browser(path);
    return status;
}

static int run_flamegraph(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    const struct analysis_settings *asked = &settings->report.analysis;
    const struct selection_options *selection = &asked->options.selection;
    bool particular = settings->inverted || asked->leaks || asked->temporary || selection->metric ||
                      selection->snapshots || selection->from_ns >= 0 || selection->to_ns >= 0 ||
                      asked->options.split_threads ||
                      asked->cache.ingest.temporary_threshold != OPTION_UNSET;
    const char *tab = settings->report.baselines.count ? "compare" : "flame";
    return write_page(settings, operands, "flamegraph", particular ? tab : NULL, err);
}

static int run_table(void *settings, const text_array *operands, struct error *err) {
    return write_page(settings, operands, "table", "functions", err);
}

const struct command flamegraph_command = {
    .name = "flamegraph",
    .operands = "[CAPTURE...]",
    .summary = "Write the HTML report",
    .description =
        "Writes one HTML file that opens offline, with the timeline, the leak report, the\n"
        "flame graph and the table of functions. Every metric is in it; the options only\n"
        "choose what it opens on.",
    .examples = "tracekit flamegraph out.bin --open\n"
                "tracekit flamegraph out.bin --leaks --from 10s\n"
                "tracekit flamegraph fixed.bin --baseline out.bin --no-source",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_flamegraph,
};

const struct command table_command = {
    .name = "table",
    .operands = "[CAPTURE...]",
    .summary = "Write the HTML report, opened on its table of functions",
    .description = "Writes the same page as `flamegraph`, which opens on the Functions tab.",
    .examples = "tracekit table out.bin --leaks",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_table,
};
