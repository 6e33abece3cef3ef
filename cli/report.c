#include "cli/report.h"

#include "base/text.h"
#include "cli/progress.h"
#include "render/notices.h"

#include <sys/resource.h>

/* Every capture's store stays open, and a test suite can leave thousands. */
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

bool report_load(struct analysis *analysis, const text_array *paths,
                 const struct analysis_options *options, struct error *err) {
    struct progress_bar bar;
    allow_many_files();
    bool ok = analysis_open(analysis, paths, options, progress_bar_start(&bar), err);
    progress_bar_erase(&bar);
    if (!ok)
        return false;
    g_auto(GStrv) notices = notices_list(&analysis->profile);
    for (char **notice = notices; *notice; notice++)
        text_print_line(stderr, "tracekit: warning: %s", *notice);
    return true;
}

static bool open_output(struct report *report, const struct output_settings *settings,
                        const struct report_plan *plan, struct error *err) {
    g_autofree char *usual = plan->kind ? inputs_report_path(&report->inputs, plan->kind,
                                                             plan->extension, plan->keeps_suffix)
                                        : g_strdup("-");
    const char *path = settings->path ? settings->path : usual;
    return inputs_protect(&report->inputs, path, err) &&
           output_open(&report->output, path, settings->force, err);
}

bool report_begin(struct report *report, struct report_settings *settings,
                  const text_array *operands, const struct report_plan *plan, struct error *err) {
    *report = (struct report){0};
    settings->analysis.selects = !plan->without_selection;
    return settings_choose_metric(&settings->analysis, plan->metric, err) &&
           inputs_find(&report->inputs, operands, plan->first_input, err) &&
           open_output(report, &settings->output, plan, err) &&
           report_load(&report->analysis, &report->inputs.paths, &settings->analysis.options, err);
}

enum status report_finish(struct report *report, bool ok, struct error *err) {
    const struct profile *profile = &report->analysis.profile;
    ok = ok && profile_check(profile, err) && output_commit(&report->output, err);
    if (ok && output_is_file(&report->output))
        text_print_line(stdout, "Wrote %s", report->output.path);
    bool damaged = profile_ending(profile) == ENDING_DAMAGED;
    output_close(&report->output);
    analysis_close(&report->analysis);
    inputs_free(&report->inputs);
    if (!ok)
        return STATUS_ERROR;
    return damaged ? STATUS_PARTIAL : STATUS_DONE;
}
