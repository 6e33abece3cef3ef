#include "cli/settings.h"

#define FIELD(member) offsetof(struct report_settings, member)
#define OPTION(member) FIELD(analysis.options.member)
#define FILTER(member) OPTION(selection.filter.member)

const struct option_group output_options = {
    "Output",
    (const struct option_spec[]){
        {"output", 'o', OPTION_TEXT, FIELD(output.path), "PATH",
         .help = "Write to this file; - is standard output"},
        {"force", 'f', OPTION_FLAG, FIELD(output.force), .help = "Replace the file if it exists"},
        {0},
    },
};

const struct option_group json_option = {
    "Output",
    (const struct option_spec[]){
        {"json", 0, OPTION_FLAG, FIELD(output.json), .help = "Write JSON"},
        {0},
    },
};

const struct option_group markdown_option = {
    "Output",
    (const struct option_spec[]){
        {"markdown", 0, OPTION_FLAG, FIELD(output.markdown),
         .help = "Write Markdown that fits a pull request's comment or a job's summary"},
        {0},
    },
};

const struct option_group store_options = {
    "Reading",
    (const struct option_spec[]){
        {"workers", 0, OPTION_FLAG, FIELD(analysis.workers),
         .help = "Also read the PATH.PID files that each capture's forked processes wrote"},
        {"max-memory-records", 0, OPTION_COUNT, FIELD(analysis.cache.ingest.most_snapshots), "N",
         .help = "Keep at most N snapshots (default 10000)", .least = 1, .most = INT32_MAX},
        {"temporary-allocation-threshold", 0, OPTION_COUNT,
         FIELD(analysis.cache.ingest.temporary_threshold), "N",
         .help = "Count an allocation as temporary if at most N others come before it is freed "
                 "(default 1). In a report, selects the metric `temporary`",
         .most = INGEST_MOST_THRESHOLD},
        {"sysroot", 0, OPTION_TEXT, FIELD(analysis.cache.ingest.symbols.sysroot), "DIR",
         .help = "Look for the program's binaries below DIR, such as a container's root"},
        {"debug-dir", 0, OPTION_TEXTS, FIELD(analysis.cache.ingest.symbols.debug_dirs), "DIR",
         .help = "Also look in DIR for debug files and missing binaries"},
        {"debuginfod", 0, OPTION_FLAG, FIELD(analysis.cache.ingest.symbols.debuginfod),
         .help = "Fetch debug files from the servers in $DEBUGINFOD_URLS"},
        {"no-store", 0, OPTION_FLAG, FIELD(analysis.cache.no_store),
         .help = "Neither use nor leave a store in .tracekit-cache"},
        {0},
    },
};

const struct option_group selection_options = {
    "Selection",
    (const struct option_spec[]){
        {"metric", 0, OPTION_TEXT, OPTION(selection.metric), "NAME",
         .help = "peak, leaks, growth, allocated, temporary or held; `tracekit info` lists a "
                 "profile's own"},
        {"leaks", 0, OPTION_FLAG, FIELD(analysis.leaks), .help = "The same as --metric leaks"},
        {"temporary-allocations", 0, OPTION_FLAG, FIELD(analysis.temporary),
         .help = "The same as --metric temporary"},
        {"from", 0, OPTION_TIME, OPTION(selection.from_ns), "TIME",
         .help = "Begin at this time, such as 1.5s or 2m"},
        {"to", 0, OPTION_TIME, OPTION(selection.to_ns), "TIME", .help = "End at this time"},
        {"snapshots", 0, OPTION_TEXT, OPTION(selection.snapshots), "A:B",
         .help = "The range by epoch number, both ends included"},
        {"process", 0, OPTION_TEXTS, FILTER(processes), "PID", .help = "Only this process"},
        {"thread", 0, OPTION_TEXTS, FILTER(threads), "ID|NAME", .help = "Only this thread"},
        {"split-threads", 0, OPTION_FLAG, OPTION(split_threads),
         .help = "Keep each thread's stacks apart"},
        {"allocator", 0, OPTION_TEXTS, FILTER(allocators), "KIND",
         .help = "Only malloc, mmap or pymalloc", .choices = allocator_family_names},
        {"label", 0, OPTION_TEXTS, FILTER(labels), "KEY=VALUE",
         .help = "Only samples with this label"},
        {"focus", 0, OPTION_TEXTS, FILTER(focus), "REGEX",
         .help = "Only stacks with a function or file that matches"},
        {"ignore", 0, OPTION_TEXTS, FILTER(ignore), "REGEX", .help = "Leave such stacks out"},
        {"hide", 0, OPTION_TEXTS, OPTION(hide), "REGEX",
         .help = "Leave such frames out, and keep their bytes"},
        {"all-frames", 0, OPTION_FLAG, OPTION(all_frames),
         .help = "Show the frames of the interpreter, the import system and the profiler"},
        {"mine", 0, OPTION_TEXTS, OPTION(mine), "PATH",
         .help = "Treat only code under this path as your own"},
        {0},
    },
};

const struct option_group source_options = {
    "Report",
    (const struct option_spec[]){
        {"no-source", 0, OPTION_FLAG, FIELD(source.none), .help = "Read no source file"},
        {"confidential-files", 0, OPTION_CHOICE, FIELD(source.policy), "WHICH",
         .help = "Files not to read source from: default (all but those that end in .py, are "
                 "executable or are world-readable), all or none",
         .choices = source_policy_names},
        {0},
    },
};

const struct option_group baseline_option = {
    "Report",
    (const struct option_spec[]){
        {"baseline", 0, OPTION_TEXTS, FIELD(baselines), "FILE",
         .help = "Compare with this earlier capture; --workers applies to it too"},
        {0},
    },
};

const struct option_group suppressions_option = {
    "Report",
    (const struct option_spec[]){
        {"suppressions", 0, OPTION_TEXTS, FIELD(suppressions), "FILE",
         .help = "Do not count as leaks the stacks that this file's leak:PATTERN lines match"},
        {0},
    },
};

const struct option_group grouping_option = {
    "Report",
    (const struct option_spec[]){
        {"group-by", 0, OPTION_CHOICE, FIELD(grouping), "WHAT",
         .help = "line, function, file or package", .choices = grouping_names},
        {0},
    },
};

const struct option_group gate_options = {
    "Gates",
    (const struct option_spec[]){
        {"allow-incomplete", 0, OPTION_FLAG, FIELD(allow_incomplete),
         .help = "Let a gate pass on a run that cannot be judged, such as an incomplete one"},
        {0},
    },
};

bool settings_choose_metric(struct analysis_settings *settings, bool selects,
                            const char *const *preferred, struct error *err) {
    struct selection_options *selection = &settings->options.selection;
    selection->preferred = preferred;
    if (!selects) {
        selection->from_ns = selection->to_ns = OPTION_UNSET;
        return true;
    }
    bool has_threshold = settings->cache.ingest.temporary_threshold != OPTION_UNSET;
    bool temporary = settings->temporary || (has_threshold && !selection->metric && !preferred);
    const char *implied = settings->leaks ? METRIC_LEAKS : NULL;
    if (temporary && implied)
        return error_set(err, "--leaks and temporary allocations are different metrics; give one");
    implied = temporary ? METRIC_TEMPORARY : implied;
    if (implied && selection->metric && !g_str_equal(implied, selection->metric))
        return error_set(err, "--metric %s contradicts the flag for %s", selection->metric,
                         implied);
    selection->metric = implied ? implied : selection->metric;
    return true;
}

enum source_policy settings_source_policy(const struct source_settings *settings) {
    return settings->none ? SOURCE_ALL_CONFIDENTIAL
                          : (enum source_policy)option_or(settings->policy, SOURCE_DEFAULT);
}
