/* What every reporting command does around its own work: find the inputs, open the output before
 * the long read, load, warn, and turn the outcome into an exit status. */
#pragma once

#include "analysis/leaks/gates.h"
#include "analysis/leaks/suppressions.h"
#include "base/output.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/settings.h"

struct report_plan {
    size_t first_input;         /* among the operands */
    bool without_selection;     /* the command has no selection options */
    const char *const *metrics; /* those that it prefers to the profile's default; ends with NULL */
    const char *kind, *extension; /* for the default file name; NULL for standard output */
    bool keeps_suffix;            /* that name has the capture's whole name */
};

struct report {
    struct inputs inputs;
    struct analysis analysis, baseline;
    bool has_baseline;
    struct suppressions suppressions; /* the user's */
    struct output output;
    struct gates gates;
};

/* report_finish() must follow, whatever the result. */
MUST_CHECK bool report_begin(struct report *report, struct report_settings *settings,
                             const text_array *operands, const struct report_plan *plan,
                             struct error *err);

static inline struct analysis *report_baseline(struct report *report) {
    return report->has_baseline ? &report->baseline : NULL;
}

/* Puts the output in place if `ok`, says how the gates went, releases everything, and gives the
 * exit status. */
MUST_CHECK enum status report_finish(struct report *report, bool ok, struct error *err);
