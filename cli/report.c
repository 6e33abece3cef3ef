#include "cli/report.h"

#include "aggregate/series/series.h"
#include "base/text.h"
#include "cli/family.h"
#include "cli/progress.h"
#include "cli/suppressions.h"
#include "reader/text/folded.h"
#include "render/doubts.h"
#include "render/notices.h"
#include "render/text/gates.h"

static bool open_run(struct analysis *analysis, const text_array *paths,
                     const struct analysis_settings *settings, bool is_baseline,
                     struct error *err) {
    if (!analysis_init(analysis, &settings->options, err))
        return false;
    struct profile *profile = &analysis->profile;
    struct progress_bar bar;
    const struct loading_observer *observer = progress_bar_start(&bar);
    struct cache_options cache = settings->cache;
    if (settings->background) {
        observer = is_baseline ? NULL : settings->background;
        cache.no_store |= !is_baseline;
    }
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    profile_init(profile);
    bool ok = profile_add(profile, paths, &cache, observer, NULL, err) &&
              (!settings->workers || family_add_workers(profile, &cache, observer, notes, err));
    progress_bar_erase(&bar);
    if (!ok || !series_join(profile, &settings->cache.ingest, false, err))
        return false;
    for (size_t i = 0; i < notes->len && !settings->background; i++)
        text_print_line(stderr, "tracekit: note: %s", (char *)notes->pdata[i]);
    return true;
}

/* A lone dump is compared with a series as a series of one. */
static bool complete_run(struct profile *profile, const struct profile *other,
                         const struct analysis_settings *settings, struct error *err) {
    if (series_is_in(other) && !series_join(profile, &settings->cache.ingest, true, err))
        return false;
    profile_complete(profile);
    if (!settings->workers)
        family_count_unread(profile);
    return true;
}

static bool select_metric(struct analysis *analysis, struct analysis_options options,
                          const char *metric, struct error *err) {
    options.selection.metric = metric;
    return analysis_select(analysis, &options, err);
}

static void mention_lacking(const struct analysis *analysis) {
    for (size_t i = 0; i < analysis->profile.processes.count; i++)
        if (selection_lacks(&analysis->selection, i))
            text_print_line(
                stderr, "tracekit: warning: %s has no metric '%s', and adds nothing to it",
                analysis->profile.processes.items[i]->path, analysis->selection.metric->name);
}

static bool select_baseline(struct report *report, const struct report_settings *settings,
                            struct error *err) {
    const struct metric *metric = report->analysis.selection.metric;
    struct analysis_options options = settings->analysis.options;
    options.selection.filter.processes.count = 0; /* another run has other pids */
    report->has_baseline = true;
    report->gates.baseline = &report->baseline.selection;
    return select_metric(&report->baseline, options, metric->name, err) &&
           (g_str_equal(report->baseline.selection.metric->unit, metric->unit) ||
            error_set(err, "%s: its %s is not in %s", settings->baselines.items[0], metric->name,
                      metric->unit));
}

/* Folded files name their metric by the unit that their fractions need, and have the coarser ones
 * too. Gives the finest that all of the files have; NULL if any is of another format. */
static const char *shared_folded_metric(const struct profile *run, const struct profile *baseline) {
    const struct profile *sides[] = {run, baseline};
    const char *shared = NULL;
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
        for (size_t i = 0; i < sides[side]->processes.count; i++) {
            const struct process *process = sides[side]->processes.items[i];
            if (!g_str_equal(facts_text(process->facts, FACT_FORMAT), folded_format.name))
                return NULL;
            const char *own = facts_text(process->facts, FACT_DEFAULT_METRIC);
            const struct metric *metric = shared ? profile_metric(sides[side], shared) : NULL;
            if (!metric || process_metric_id(process, metric) < 0)
                shared = *own ? own : METRIC_SAMPLES;
        }
    }
    return shared;
}

static bool load(struct report *report, const struct report_settings *settings, struct error *err) {
    const struct analysis_options *options = &settings->analysis.options;
    bool compares = settings->baselines.count > 0;
    if (!open_run(&report->analysis, &report->inputs.paths, &settings->analysis, false, err) ||
        (compares &&
         !open_run(&report->baseline, &settings->baselines, &settings->analysis, true, err)))
        return false;
    struct profile *run = &report->analysis.profile, *baseline = &report->baseline.profile;
    if (!complete_run(run, baseline, &settings->analysis, err) ||
        (compares && !complete_run(baseline, run, &settings->analysis, err)))
        return false;
    const char *metric = options->selection.metric;
    if (!metric)
        metric = shared_folded_metric(run, baseline);
    return select_metric(&report->analysis, *options, metric, err) &&
           (!compares || select_baseline(report, settings, err));
}

static void mention_unread(const struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++) {
        g_autofree char *sentence = notices_unread(profile->processes.items[i]);
        if (sentence)
            text_print_line(stderr, "tracekit: note: %s", sentence);
    }
}

static void warn(const struct report *report) {
    mention_lacking(&report->analysis);
    mention_lacking(&report->baseline);
    mention_unread(&report->analysis.profile);
    mention_unread(&report->baseline.profile);
    g_auto(GStrv) notices = notices_list(&report->analysis.profile,
                                         report->has_baseline ? &report->baseline.profile : NULL);
    for (char **notice = notices; *notice; notice++)
        text_print_line(stderr, "tracekit: warning: %s", *notice);
}

static bool open_output(struct report *report, const struct report_settings *settings,
                        const struct report_plan *plan, struct error *err) {
    g_autofree char *usual = plan->kind ? inputs_report_path(&report->inputs, plan->kind,
                                                             plan->extension, plan->keeps_suffix)
                                        : g_strdup("-");
    const char *path = settings->output.path ? settings->output.path : usual;
    return inputs_protect(&report->inputs.paths, path, err) &&
           inputs_protect(&settings->baselines, path, err) &&
           inputs_protect(&settings->suppressions, path, err) &&
           output_open(&report->output, path, settings->output.force, err);
}

/* Workers' files are inputs too, but are known only once their parents have been read. */
static bool protect_workers(const struct profile *profile, const char *path, struct error *err) {
    text_array files = {0};
    for (size_t i = 0; i < profile->processes.count; i++)
        array_push(&files, profile->processes.items[i]->file);
    bool ok = !path || inputs_protect(&files, path, err);
    array_free(&files);
    return ok;
}

bool report_begin(struct report *report, struct report_settings *settings,
                  const text_array *operands, const struct report_plan *plan, struct error *err) {
    *report = (struct report){.gates.allow_doubt = settings->allow_incomplete};
    if (settings->output.json && settings->output.markdown)
        return error_set(err, "--json and --markdown are different forms of the report; give one");
    bool ok =
        settings_choose_metric(&settings->analysis, !plan->without_selection, plan->metrics, err) &&
        suppressions_read(&report->suppressions, &settings->suppressions, err) &&
        inputs_find(&report->inputs, operands, plan->first_input, err) &&
        open_output(report, settings, plan, err) && load(report, settings, err) &&
        protect_workers(&report->analysis.profile, settings->output.path, err) &&
        protect_workers(&report->baseline.profile, settings->output.path, err) &&
        (!report->has_baseline || plan->first_input > 0 ||
         family_check_sides(&report->analysis.profile, &report->baseline.profile, err));
    if (ok && !settings->analysis.background)
        warn(report);
    return ok;
}

static enum status conclude(const struct report *report) {
    if (output_is_file(&report->output))
        text_print_line(stdout, "Wrote %s", report->output.path);
    fflush(stdout);
    for (size_t i = 0; i < report->gates.list.count; i++) {
        g_autofree char *sentence = gate_sentence(&report->gates.list.items[i]);
        text_print_line(stderr, "tracekit: %s", sentence);
    }
    if (report->gates.worst == GATE_FAILED)
        return STATUS_GATE_FAILED;
    bool damaged = profile_ending(&report->analysis.profile) == ENDING_DAMAGED ||
                   profile_ending(&report->baseline.profile) == ENDING_DAMAGED;
    return report->gates.worst == GATE_UNJUDGED || (damaged && !report->gates.allow_doubt)
               ? STATUS_PARTIAL
               : STATUS_DONE;
}

enum status report_finish(struct report *report, bool ok, struct error *err) {
    ok = ok && profile_check(&report->analysis.profile, err) &&
         profile_check(&report->baseline.profile, err) && output_commit(&report->output, err);
    enum status status = ok ? conclude(report) : STATUS_ERROR;
    output_close(&report->output);
    analysis_close(&report->baseline);
    analysis_close(&report->analysis);
    suppressions_free(&report->suppressions);
    inputs_free(&report->inputs);
    array_free(&report->gates.list);
    return status;
}
