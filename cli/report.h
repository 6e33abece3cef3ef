/* What every reporting command does around its own work: find the inputs, open the output before
 * the long read, load, warn, and turn the outcome into an exit status. */
#pragma once

#include "base/output.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/settings.h"

struct report_settings {
    struct analysis_settings analysis;
    struct output_settings output;
};

/* The rows of a command's `options` for a `struct report_settings` at the start of its settings. */
#define USE_JSON_OPTION                                                                            \
    { &json_option, offsetof(struct report_settings, output) }
#define USE_OUTPUT_OPTIONS                                                                         \
    { &output_options, offsetof(struct report_settings, output) }
#define USE_SELECTION_OPTIONS                                                                      \
    { &selection_options, offsetof(struct report_settings, analysis) }
#define USE_STORE_OPTIONS                                                                          \
    { &store_options, offsetof(struct report_settings, analysis) }

struct report_plan {
    size_t first_input;           /* among the operands */
    bool without_selection;       /* the command has no selection options */
    const char *metric;           /* the command's default, if not the profile's */
    const char *kind, *extension; /* for the default file name; NULL for standard output */
    bool keeps_suffix;            /* that name has the capture's whole name */
};

struct report {
    struct inputs inputs;
    struct analysis analysis;
    struct output output;
};

/* report_finish() must follow, whatever the result. */
MUST_CHECK bool report_begin(struct report *report, struct report_settings *settings,
                             const text_array *operands, const struct report_plan *plan,
                             struct error *err);

/* Puts the output in place if `ok`, releases everything, and gives the exit status. */
MUST_CHECK enum status report_finish(struct report *report, bool ok, struct error *err);

/* Loads captures with a progress bar, and prints their warnings. */
MUST_CHECK bool report_load(struct analysis *analysis, const text_array *paths,
                            const struct analysis_options *options, struct error *err);
