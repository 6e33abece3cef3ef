/* The groups of options that several commands share. */
#pragma once

#include "aggregate/select/analysis.h"
#include "cli/options.h"

struct output_settings {
    const char *path;
    bool force, json;
};

struct analysis_settings {
    struct analysis_options options;
    bool leaks, temporary; /* memray's ways of naming a metric */
    bool selects;          /* the command has the selection group */
};

extern const struct option_group output_options;    /* for struct output_settings */
extern const struct option_group json_option;       /* for struct output_settings */
extern const struct option_group store_options;     /* for struct analysis_settings */
extern const struct option_group selection_options; /* for struct analysis_settings */

/* Turns memray's flags into a metric; `usual` is the command's own default, or NULL. */
MUST_CHECK bool settings_choose_metric(struct analysis_settings *settings, const char *usual,
                                       struct error *err);
