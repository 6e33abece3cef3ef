#include "render/summary.h"

/* JIT samples are among the samples, so they add no stack to the outline. */
static int64_t *jit_totals(struct analysis *analysis, struct outline *outline,
                           const struct function_index *index) {
    const char *part = analysis->selection.metric->jit_part;
    g_autofree struct amount *by_site = part ? analysis_amounts(analysis, part) : NULL;
    if (!by_site)
        return NULL;
    g_autofree struct amount *samples = selection_amounts(&analysis->selection);
    for (size_t site = 0; site < analysis->profile.sites.count; site++)
        if (amount_is_zero(samples[site])) /* unless the file only borrows the metric's name */
            by_site[site] = (struct amount){0};
    g_autofree struct amount *own = outline_amounts(outline, by_site);
    function_rows rows = {0};
    functions_tabulate(index, own, &rows);
    int64_t *by_frame = memory_new(int64_t, analysis->profile.catalog.frames.count);
    for (size_t i = 0; i < rows.count; i++)
        by_frame[rows.items[i].frame] = rows.items[i].total.value;
    array_free(&rows);
    return by_frame;
}

void summary_print(struct analysis *analysis, const struct summary_options *options, FILE *out) {
    struct outline outline;
    struct function_index index;
    g_autofree struct amount *own = analysis_outline(analysis, options->grouping, &outline);
    bool is_path = analysis->selection.metric->is_by_path && options->grouping < GROUP_FILE;
    struct summary summary = {analysis, is_path ? "path" : grouping_names[options->grouping],
                              .total = amounts_sum(own, outline.stacks.count)};
    function_index_build(&index, &outline.stacks, &analysis->classifier, GROUP_LINE);
    functions_tabulate(&index, own, &summary.rows);
    functions_sort(&summary.rows, &analysis->profile.catalog, options->order);
    summary.shown = MIN(summary.rows.count, options->most_rows);
    summary.in_jit = jit_totals(analysis, &outline, &index);
    options->print(&summary, out);
    array_free(&summary.rows);
    g_free(summary.in_jit);
    function_index_free(&index);
    outline_free(&outline);
}
