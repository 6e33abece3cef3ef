#include "render/page/content.h"

#include "base/parallel.h"

/* The page opens on one selection, which counts this many times as much as any other. */
#define OPENING_WEIGHT 2.0F

/* The analysis's selection, with another metric and the whole run. */
static struct selection content_selection(const struct content *content, size_t metric) {
    struct selection selection = content->analysis->selection;
    selection.metric = &selection.profile->metrics.items[metric];
    selection.range = ticks_all(selection.profile);
    return selection;
}

void content_weigh(float *weights, const struct amount *amounts, size_t count, float importance) {
    struct amount sum = {1, 1};
    for (size_t i = 0; i < count; i++)
        amount_add(&sum, (struct amount){magnitude(amounts[i].value), magnitude(amounts[i].count)});
    float per_value = importance / (float)MAX(sum.value, 1);
    float per_count = importance / 4 / (float)MAX(sum.count, 1);
    for (size_t i = 0; i < count; i++)
        weights[i] += per_value * (float)magnitude(amounts[i].value) +
                      per_count * (float)magnitude(amounts[i].count);
}

/* A suppressed site has no leak line, but the flame graph must still fold it if it is an import. */
static uint32_t owner_of(const struct content *content, uint32_t site) {
    const struct leak_lines *lines = &content->leaks.lines;
    if (lines->by_site[site] != NO_GROUP)
        return lines->ranked.items[lines->by_site[site]].frame;
    uint32_t frame =
        owners_frame(&lines->owners, content->analysis->profile.sites.items[site].stack);
    return frame == lines->owners.imports ? frame : FRAME_NONE;
}

static void place_sites(struct content *content, const float *weights) {
    const struct profile *profile = &content->analysis->profile;
    for (uint32_t site = 0; site < profile->sites.count; site++)
        content->stacks[site] = filter_has_site(&content->analysis->selection.filter, site)
                                    ? outline_site(&content->outline, site)
                                    : NO_STACK;
    content->stack_weights = memory_new(float, content->outline.stacks.count);
    content->frame_count = profile->catalog.frames.count;
    content->owner_weights = memory_new(float, content->frame_count);
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        if (content->stacks[site] == NO_STACK)
            continue;
        content->stack_weights[content->stacks[site]] += weights[site];
        content->thread_weights[profile_context(profile, site)->thread] += weights[site];
        content->owners[site] = owner_of(content, site);
        content->owner_weights[content->owners[site]] += weights[site];
    }
}

static void mark_imports(struct content *content) {
    const struct stack *stacks = content->outline.stacks.items;
    size_t count = content->outline.stacks.count;
    bool *only = content->only_imports = memory_new(bool, count);
    memset(only, true, count);
    for (size_t site = 0; site < content->analysis->profile.sites.count; site++)
        if (content->stacks[site] != NO_STACK &&
            content->owners[site] != content->leaks.lines.owners.imports)
            only[content->stacks[site]] = false;
    for (size_t i = count - 1; i > 0; i--) {
        if (only[i])
            only[i] = classify(content->outline.classifier, stacks[i].frame).origin != ORIGIN_MINE;
        only[stacks[i].parent] &= only[i];
    }
}

static void weigh_frames(struct content *content) {
    const struct stack *stacks = content->outline.stacks.items;
    size_t count = content->outline.stacks.count;
    g_autofree float *totals = g_memdup2(content->stack_weights, count * sizeof *totals);
    content->frame_weights = memory_new(float, content->frame_count);
    for (size_t i = count - 1; i > 0; i--) {
        totals[stacks[i].parent] += totals[i];
        content->frame_weights[stacks[i].frame] += totals[i];
    }
}

void content_gather(struct content *content, struct analysis *analysis,
                    const struct page_options *options) {
    const struct profile *profile = &analysis->profile;
    *content = (struct content){.analysis = analysis,
                                .options = options,
                                .totals = memory_new(struct amount *, profile->metrics.count),
                                .stacks = memory_new(uint32_t, profile->sites.count),
                                .owners = memory_new(uint32_t, profile->sites.count),
                                .thread_weights = memory_new(float, profile->threads.count)};
    leak_report_begin(&content->leaks, analysis, options->suppressions, options->baseline);
    sources_init(&content->sources, profile, options->source_policy);
    struct outline_options together = analysis_outline_options(analysis, GROUP_LINE);
    together.split_threads = false; /* the page parts threads itself */
    outline_init(&content->outline, &analysis->classifier, &together);

    g_autofree float *weights = memory_new(float, profile->sites.count);
    bool ranged = selection_is_ranged(&analysis->selection);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        struct selection selection = content_selection(content, i);
        content->totals[i] = selection_amounts(&selection);
        content_weigh(weights, content->totals[i], profile->sites.count,
                      selection.metric == analysis->selection.metric && !ranged ? OPENING_WEIGHT
                                                                                : 1);
    }
    if (ranged) {
        g_autofree struct amount *opening = selection_amounts(&analysis->selection);
        content_weigh(weights, opening, profile->sites.count, OPENING_WEIGHT);
    }
    place_sites(content, weights);
    mark_imports(content);
    weigh_frames(content);
}

void content_free(struct content *content) {
    for (size_t i = 0; i < content->analysis->profile.metrics.count; i++) {
        g_free(content->totals[i]);
        if (content->tables) {
            array_free(&content->tables[i].functions);
            array_free(&content->tables[i].calls);
        }
    }
    g_free(content->totals);
    g_free(content->tables);
    g_free(content->only_imports);
    g_free(content->stacks);
    g_free(content->stack_weights);
    g_free(content->owners);
    g_free(content->owner_weights);
    g_free(content->frame_weights);
    g_free(content->thread_weights);
    outline_free(&content->outline);
    sources_free(&content->sources);
    leak_report_free(&content->leaks);
}

struct tabulation {
    struct content *content;
    struct function_index functions;
    struct call_index calls;
};

static void tabulate_metric(void *context, size_t metric) {
    const struct tabulation *work = context;
    const struct content *content = work->content;
    const struct profile *profile = &content->analysis->profile;
    g_autofree struct amount *own = memory_new(struct amount, content->outline.stacks.count);
    for (size_t site = 0; site < profile->sites.count; site++)
        if (content->stacks[site] != NO_STACK)
            amount_add(&own[content->stacks[site]], content->totals[metric][site]);
    struct function_tables *tables = &content->tables[metric];
    functions_tabulate(&work->functions, own, &tables->functions);
    functions_sort(&tables->functions, &profile->catalog, ORDER_TOTAL);
    calls_tabulate(&work->calls, own, &tables->calls);
}

static void tabulate_functions(struct content *content) {
    size_t metric_count = content->analysis->profile.metrics.count;
    content->tables = memory_new(struct function_tables, metric_count);
    struct tabulation work = {.content = content};
    function_index_build(&work.functions, &content->outline.stacks, &content->analysis->classifier,
                         GROUP_FUNCTION);
    call_index_build(&work.calls, &work.functions);
    parallel_for(metric_count, tabulate_metric, &work);
    call_index_free(&work.calls);
    function_index_free(&work.functions);
}

const struct function_tables *content_tables(struct content *content, size_t metric) {
    if (!content->tables)
        tabulate_functions(content);
    return &content->tables[metric];
}
