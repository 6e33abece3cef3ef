/* The groups of options that several commands share. */
#pragma once

#include "aggregate/cache.h"
#include "analysis/analysis.h"
#include "cli/options.h"
#include "render/source.h"

struct output_settings {
    const char *path;
    bool force, json, markdown;
};

/* The function that prints a report in the chosen form: REPORT_print_text(), and so on. */
#define OUTPUT_PRINTER(output, report)                                                             \
    ((output).json       ? report##_print_json                                                     \
     : (output).markdown ? report##_print_markdown                                                 \
                         : report##_print_text)

struct loading_observer;

struct analysis_settings {
    struct cache_options cache;
    struct analysis_options options;
    bool leaks, temporary; /* memray's ways of naming a metric */
    bool workers;
    /* Set for a reading behind a screen, which prints nothing, and keeps no store of the run. */
    const struct loading_observer *background;
};

struct source_settings {
    bool none;
    int64_t policy;
};

/* A reporting command's settings begin with this. It uses the parts whose groups it lists. */
struct report_settings {
    struct analysis_settings analysis;
    struct output_settings output;
    struct source_settings source;
    text_array baselines, suppressions;
    int64_t grouping;
    bool allow_incomplete;
};

extern const struct option_group output_options, json_option, markdown_option, store_options,
    selection_options, source_options, baseline_option, suppressions_option, grouping_option,
    gate_options;

/* Turns memray's flags into a metric. `selects` says that the command has the selection group. */
MUST_CHECK bool settings_choose_metric(struct analysis_settings *settings, bool selects,
                                       const char *const *preferred, struct error *err);

enum source_policy settings_source_policy(const struct source_settings *settings);
