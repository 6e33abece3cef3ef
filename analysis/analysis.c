#include "analysis/analysis.h"

#include "base/setting.h"

bool analysis_init(struct analysis *analysis, const struct analysis_options *options,
                   struct error *err) {
    *analysis = (struct analysis){.outline = {.all_frames = options->all_frames,
                                              .split_threads = options->split_threads,
                                              .hide = &analysis->hide}};
    return pattern_compile(&analysis->hide, setting_name(SETTING_HIDE), &options->hide, err);
}

bool analysis_select(struct analysis *analysis, const struct analysis_options *options,
                     struct error *err) {
    classifier_init(&analysis->classifier, &analysis->profile, &options->mine);
    analysis->classifier.hide = &analysis->hide;
    return pattern_scan(&analysis->hide, &analysis->profile.catalog, err) &&
           selection_build(&analysis->selection, &analysis->profile, &options->selection, err);
}

void analysis_close(struct analysis *analysis) {
    selection_free(&analysis->selection);
    classifier_free(&analysis->classifier);
    pattern_free(&analysis->hide);
    profile_free(&analysis->profile);
}

struct amount *analysis_amounts(const struct analysis *analysis, const char *metric) {
    struct selection selection = analysis->selection;
    selection.metric = profile_metric(&analysis->profile, metric);
    return selection.metric ? selection_amounts(&selection) : NULL;
}

struct outline_options analysis_outline_options(const struct analysis *analysis,
                                                enum grouping grouping) {
    struct outline_options options = analysis->outline;
    options.grouping = grouping;
    options.pool_arenas = !options.all_frames;
    return options;
}

struct amount *analysis_outline(struct analysis *analysis, enum grouping grouping,
                                struct outline *outline) {
    struct outline_options options = analysis_outline_options(analysis, grouping);
    outline_init(outline, &analysis->classifier, &options);
    g_autofree struct amount *by_site = selection_amounts(&analysis->selection);
    return outline_amounts(outline, by_site);
}
