#include "cli/settings.h"

#define FIELD(member) offsetof(struct analysis_settings, member)
#define FILTER(member) FIELD(options.selection.filter.member)

const struct option_group output_options = {
    "Output",
    (const struct option_spec[]){
        {"output", 'o', OPTION_TEXT, offsetof(struct output_settings, path), "PATH",
         .help = "Write to this file; - is standard output"},
        {"force", 'f', OPTION_FLAG, offsetof(struct output_settings, force),
         .help = "Replace the file if it exists"},
        {0},
    },
};

const struct option_group json_option = {
    "Output",
    (const struct option_spec[]){
        {"json", 0, OPTION_FLAG, offsetof(struct output_settings, json), .help = "Write JSON"},
        {0},
    },
};

const struct option_group store_options = {
    "Reading",
    (const struct option_spec[]){
        {"max-memory-records", 0, OPTION_COUNT, FIELD(options.cache.ingest.most_snapshots), "N",
         .help = "Keep at most N snapshots (default 10000)", .least = 1, .most = INT32_MAX},
        {"temporary-allocation-threshold", 0, OPTION_COUNT,
         FIELD(options.cache.ingest.temporary_threshold), "N",
         .help = "Count an allocation as temporary if at most N others come before it is freed "
                 "(default 1). In a report, selects the metric `temporary`",
         .most = INGEST_MOST_THRESHOLD},
        {"sysroot", 0, OPTION_TEXT, FIELD(options.cache.ingest.symbols.sysroot), "DIR",
         .help = "Look for the program's binaries below DIR, such as a container's root"},
        {"debug-dir", 0, OPTION_TEXTS, FIELD(options.cache.ingest.symbols.debug_dirs), "DIR",
         .help = "Also look in DIR for debug files and missing binaries"},
        {"debuginfod", 0, OPTION_FLAG, FIELD(options.cache.ingest.symbols.debuginfod),
         .help = "Fetch debug files from the servers in $DEBUGINFOD_URLS"},
        {"no-store", 0, OPTION_FLAG, FIELD(options.cache.no_store),
         .help = "Neither use nor leave a store in .tracekit-cache"},
        {0},
    },
};

const struct option_group selection_options = {
    "Selection",
    (const struct option_spec[]){
        {"metric", 0, OPTION_TEXT, FIELD(options.selection.metric), "NAME",
         .help = "peak, leaks, growth, allocated or temporary; `tracekit info` lists a "
                 "profile's own"},
        {"leaks", 0, OPTION_FLAG, FIELD(leaks), .help = "The same as --metric leaks"},
        {"temporary-allocations", 0, OPTION_FLAG, FIELD(temporary),
         .help = "The same as --metric temporary"},
        {"from", 0, OPTION_TIME, FIELD(options.selection.from_ns), "TIME",
         .help = "Begin at this time, such as 1.5s or 2m"},
        {"to", 0, OPTION_TIME, FIELD(options.selection.to_ns), "TIME", .help = "End at this time"},
        {"snapshots", 0, OPTION_TEXT, FIELD(options.selection.snapshots), "A:B",
         .help = "The range by epoch number, both ends included"},
        {"process", 0, OPTION_TEXTS, FILTER(processes), "PID", .help = "Only this process"},
        {"thread", 0, OPTION_TEXTS, FILTER(threads), "ID|NAME", .help = "Only this thread"},
        {"split-threads", 0, OPTION_FLAG, FIELD(options.split_threads),
         .help = "Keep each thread's stacks apart"},
        {"allocator", 0, OPTION_TEXTS, FILTER(allocators), "KIND",
         .help = "Only malloc, mmap or pymalloc", .choices = allocator_family_names},
        {"label", 0, OPTION_TEXTS, FILTER(labels), "KEY=VALUE",
         .help = "Only samples with this label"},
        {"focus", 0, OPTION_TEXT, FILTER(focus), "REGEX",
         .help = "Only stacks with a function or file that matches"},
        {"ignore", 0, OPTION_TEXT, FILTER(ignore), "REGEX", .help = "Leave such stacks out"},
        {"hide", 0, OPTION_TEXT, FIELD(options.hide), "REGEX",
         .help = "Leave such frames out, and keep their bytes"},
        {"all-frames", 0, OPTION_FLAG, FIELD(options.all_frames),
         .help = "Show the frames of the interpreter, the import system and the profiler"},
        {"mine", 0, OPTION_TEXTS, FIELD(options.mine), "PATH",
         .help = "Treat only code under this path as your own"},
        {0},
    },
};

bool settings_choose_metric(struct analysis_settings *settings, const char *usual,
                            struct error *err) {
    struct selection_options *selection = &settings->options.selection;
    if (!settings->selects) {
        selection->from_ns = selection->to_ns = OPTION_UNSET;
        return true;
    }
    bool has_threshold = settings->options.cache.ingest.temporary_threshold != OPTION_UNSET;
    bool temporary = settings->temporary || (has_threshold && !selection->metric && !usual);
    const char *implied = settings->leaks ? METRIC_LEAKS : NULL;
    if (temporary && implied)
        return error_set(err, "--leaks and temporary allocations are different metrics; give one");
    implied = temporary ? METRIC_TEMPORARY : implied;
    if (implied && selection->metric && !g_str_equal(implied, selection->metric))
        return error_set(err, "--metric %s contradicts the flag for %s", selection->metric,
                         implied);
    if (!selection->metric)
        selection->metric = implied ? implied : usual;
    return true;
}
