/* Both runs over time on one tree, from which the Compare tab works out any range. A row is a node
 * of that tree; the suppressed sites have a second set of rows after the first. */
#include "analysis/views/comparison.h"
#include "render/json.h"
#include "render/page/prune.h"
#include "render/page/series.h"

/* Of the budget for nodes. Each has amounts in every bucket of both runs. */
enum { BUDGET_SHARE = 10 };

static void weigh_side(const struct analysis *analysis, const uint32_t *stacks, float *by_stack) {
    const struct profile *profile = &analysis->profile;
    g_autofree float *by_site = memory_new(float, profile->sites.count);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        g_autofree struct amount *amounts = amounts_of_run(profile, profile->metrics.items[i].name);
        content_weigh(by_site, amounts, profile->sites.count, 1);
    }
    for (size_t site = 0; site < profile->sites.count; site++)
        by_stack[stacks[site]] += by_site[site];
}

static void stacks_to_rows(const struct analysis *analysis, struct pruning *pruning,
                           uint32_t *by_site) {
    for (uint32_t site = 0; site < analysis->profile.sites.count; site++)
        by_site[site] = filter_has_site(&analysis->selection.filter, site)
                            ? pruning_stack(pruning, by_site[site])
                            : NO_ROW;
}

static void move_suppressed(const struct draft *draft, const struct profile *profile,
                            uint32_t *rows, size_t node_count) {
    g_autofree uint32_t *rules =
        suppressions_by_stack(&draft->content->leaks.suppressions, &profile->catalog);
    for (size_t site = 0; site < profile->sites.count; site++)
        if (rows[site] != NO_ROW && rules[profile->sites.items[site].stack])
            rows[site] += (uint32_t)node_count;
}

static void add_heap(struct series *series, struct selection selection, json_t *side) {
    selection.metric = profile_metric(series->profile, METRIC_PEAK);
    selection.range = ticks_all(series->profile);
    series_heap(series, &selection, side);
    number_bytes *numbers = &series->draft->numbers;
    size_t start = numbers->count;
    for (size_t part = 0; part < LIFETIME_PARTS; part++)
        series_lifetimes(series, part, numbers);
    json_object_set_new(side, "lifetimes", numbers_since(numbers, start));
}

static json_t *side_json(struct draft *draft, const struct analysis *analysis, const uint32_t *rows,
                         size_t row_count) {
    const struct profile *profile = &analysis->profile;
    struct series series;
    series_init(&series, draft, &analysis->selection, rows, row_count);
    json_t *ends = json_array(), *samples = json_object();
    json_t *side = json_pack("{so so}", "endsNs", ends, "samples", samples);
    for (size_t i = 0; i < series.buckets.count; i++)
        json_array_append_new(
            ends, json_integer(profile->ticks.items[series.buckets.items[i].last].end_ns));
    json_set_int(side, "firstCensus",
                 series_first_census(&series, analysis->selection.filter.processes));
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const struct metric *metric = &profile->metrics.items[i];
        if (metric->timeline == TIMELINE_SAMPLES)
            json_object_set_new(samples, metric->name, series_samples(&series, metric));
    }
    if (profile_traces_heap(profile))
        add_heap(&series, analysis->selection, side);
    series_free(&series);
    return side;
}

void draft_add_compared_series(struct draft *draft) {
    struct analysis *runs[SIDES] = {draft->content->options->baseline, draft->content->analysis};
    if (!runs[BEFORE] || !profile_duration_ns(&runs[BEFORE]->profile) ||
        !profile_duration_ns(&runs[AFTER]->profile))
        return;
    struct comparison comparison;
    comparison_begin(&comparison, runs[AFTER]);
    uint32_t *by_site[SIDES];
    for (int side = AFTER; side >= BEFORE; side--)
        by_site[side] = comparison_place_sites(&comparison, side, runs[side]);
    g_autofree float *weights = memory_new(float, comparison.outline.stacks.count);
    for (int side = BEFORE; side < SIDES; side++)
        weigh_side(runs[side], by_site[side], weights);
    struct pruning pruning;
    pruning_init(&pruning, &comparison.outline, weights,
                 (struct pruning_limits){.budget = draft->detail.node_budget / BUDGET_SHARE,
                                         .keeps_leaves = draft->detail.keeps_leaves});
    for (int side = BEFORE; side < SIDES; side++)
        stacks_to_rows(runs[side], &pruning, by_site[side]);
    json_t *series = json_pack("{so}", "stacks", draft_put_stacks(draft, &pruning.stacks));
    for (int side = BEFORE; side < SIDES; side++) {
        move_suppressed(draft, &runs[side]->profile, by_site[side], pruning.stacks.count);
        json_object_set_new(series, side == BEFORE ? "before" : "after",
                            side_json(draft, runs[side], by_site[side], 2 * pruning.stacks.count));
        g_free(by_site[side]);
    }
    json_object_set_new(json_object_get(draft->data, "baseline"), "series", series);
    pruning_free(&pruning);
    comparison_free(&comparison);
}
