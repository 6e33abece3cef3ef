#include "tui/model.h"

enum part {
    OUTLINE = 1 << 0,
    INDEX = 1 << 1,
    FOLDING = 1 << 2,
    AMOUNTS = 1 << 3,
    BRANCHES = 1 << 4,
    FUNCTIONS = 1 << 5,
    LEAKS = 1 << 6,
    COMPARISON = 1 << 7,
    OF_SELECTION = AMOUNTS | BRANCHES | FUNCTIONS | COMPARISON,
};

static bool has_own_code(struct classifier *classifier) {
    for (uint32_t frame = 1; frame < classifier->profile->catalog.frames.count; frame++)
        if (classify(classifier, frame).origin == ORIGIN_MINE)
            return true;
    return false;
}

void model_init(struct model *model, struct analysis *analysis, struct analysis *baseline,
                const struct suppressions *suppressions, enum source_policy policy) {
    bool folds = !analysis->outline.all_frames;
    *model =
        (struct model){.analysis = analysis,
                       .baseline = baseline,
                       .suppressions = suppressions,
                       .given = analysis->selection.filter,
                       .folds = {folds && has_own_code(&analysis->classifier), folds, folds, false},
                       .query = g_string_new(NULL)};
    sources_init(&model->sources, &analysis->profile, policy);
    owners_init(&model->owners, &analysis->classifier);
}

static void discard(struct model *model, unsigned parts) {
    parts &= model->ready;
    model->ready &= ~parts;
    if (parts & BRANCHES)
        branches_free(&model->branches);
    if (parts & FOLDING)
        folding_free(&model->folding);
    if (parts & INDEX)
        function_index_free(&model->index);
    if (parts & OUTLINE) {
        outline_free(&model->outline);
        g_clear_pointer(&model->site_stacks, g_free);
    }
    if (parts & AMOUNTS)
        g_clear_pointer(&model->by_site, g_free);
    if (parts & FUNCTIONS) {
        g_clear_pointer(&model->by_stack, g_free);
        array_free(&model->functions);
    }
    if (parts & LEAKS)
        leak_report_free(&model->leaks);
    if (parts & COMPARISON)
        comparison_free(&model->comparison);
}

void model_free(struct model *model) {
    model_choose(model, (struct who){WHO_ALL, 0});
    discard(model, ~0U);
    sources_free(&model->sources);
    owners_free(&model->owners);
    array_free(&model->matched);
    g_string_free(model->query, TRUE);
}

void model_changed(struct model *model, enum change change) {
    static const unsigned outdated[] = {
        [CHANGED_QUERY] = BRANCHES,
        [CHANGED_FOLDS] = FOLDING | BRANCHES,
        [CHANGED_METRIC] = OF_SELECTION,
        [CHANGED_SCOPE] = OF_SELECTION | LEAKS,
        [CHANGED_SPLIT] = OUTLINE | INDEX | FOLDING | OF_SELECTION,
    };
    discard(model, outdated[change]);
    if (change == CHANGED_QUERY) {
        model->matched.count = 0;
        model->is_query_too_costly = false;
    }
    model->generation++;
}

void model_choose(struct model *model, struct who who) {
    const struct profile *profile = &model->analysis->profile;
    struct filter *filter = &model->analysis->selection.filter;
    if (model->who.kind != WHO_ALL)
        filter_free(filter);
    *filter = model->given;
    model->who = who;
    model_changed(model, CHANGED_SCOPE);
    if (who.kind == WHO_ALL)
        return;
    *filter = (struct filter){memory_new(bool, profile->processes.count),
                              memory_new(bool, profile->sites.count), model->given.unmatched_focus};
    for (size_t i = 0; i < profile->processes.count; i++)
        filter->processes[i] =
            filter_has_process(&model->given, i) && (who.kind == WHO_THREAD || who.id == i);
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        uint32_t thread = profile_context(profile, site)->thread;
        uint32_t id = who.kind == WHO_THREAD ? thread : profile->threads.items[thread].process;
        filter->sites[site] = filter_has_site(&model->given, site) && id == who.id;
    }
}

/* Whether the part must be worked out, which the caller then does. */
static bool is_due(struct model *model, enum part part) {
    bool due = !(model->ready & part);
    model->ready |= part;
    return due;
}

static void need_outline(struct model *model) {
    if (!is_due(model, OUTLINE))
        return;
    struct analysis *analysis = model->analysis;
    struct outline_options options = analysis_outline_options(analysis, analysis->outline.grouping);
    outline_init(&model->outline, &analysis->classifier, &options);
    model->site_stacks = memory_new(uint32_t, analysis->profile.sites.count);
    for (uint32_t site = 0; site < analysis->profile.sites.count; site++)
        model->site_stacks[site] = outline_site(&model->outline, site);
}

struct amount model_total(struct model *model) {
    if (is_due(model, AMOUNTS)) {
        model->by_site = selection_amounts(&model->analysis->selection);
        model->total = amounts_sum(model->by_site, model->analysis->profile.sites.count);
    }
    return model->total;
}

/* Which frames match depends on all of them, as plain text goes before a regular expression. */
static void search_frames(struct model *model) {
    enum { TEXTS_PER_FRAME = 3 };
    struct classifier *classifier = &model->analysis->classifier;
    const struct catalog *catalog = &classifier->profile->catalog;
    g_autoptr(GStringChunk) places = g_string_chunk_new(1 << 16);
    text_array texts = {0};
    for (uint32_t frame = 0; frame < catalog->frames.count; frame++) {
        g_autofree char *place = classifier_place(classifier, frame);
        const char *colon = catalog->frames.items[frame].line > 0 ? strrchr(place, ':') : NULL;
        array_push(&texts, catalog_function(catalog, frame));
        array_push(&texts, g_string_chunk_insert(places, place));
        array_push(&texts, colon ? g_string_chunk_insert_len(places, place, colon - place) : "");
    }
    g_autofree bool *found =
        model->is_query_too_costly ? NULL : pattern_search(model->query->str, &texts);
    model->is_query_too_costly = !found;
    model->matched.count = 0;
    array_resize(&model->matched, texts.count / TEXTS_PER_FRAME);
    for (size_t i = 0; found && i < texts.count; i++)
        model->matched.items[i / TEXTS_PER_FRAME] |= found[i];
    array_free(&texts);
}

bool model_matches(struct model *model, uint32_t frame) {
    if (model->query->len && frame >= model->matched.count)
        search_frames(model);
    return !model->query->len || model->matched.items[frame];
}

/* For each site, whether its stack has the function; with FRAME_NONE, a match for the query. */
static bool *sites_through(struct model *model, uint32_t function) {
    const stack_table *stacks = &model->outline.stacks;
    g_autofree bool *marked = memory_new(bool, stacks->count);
    for (size_t i = 1; i < stacks->count; i++) {
        uint32_t frame = stacks->items[i].frame;
        marked[i] =
            marked[stacks->items[i].parent] ||
            (function ? model->index.groups[frame] == function : model_matches(model, frame));
    }
    bool *sites = memory_new(bool, model->analysis->profile.sites.count);
    for (size_t site = 0; site < model->analysis->profile.sites.count; site++)
        sites[site] = marked[model->site_stacks[site]];
    return sites;
}

struct branches *model_branches(struct model *model) {
    need_outline(model);
    model_total(model);
    model->folds.keeps_innermost = model->inverted;
    if (is_due(model, FOLDING))
        folding_build(&model->folding, &model->outline, model->site_stacks, &model->owners,
                      model->folds);
    if (is_due(model, BRANCHES)) {
        g_autofree bool *chosen = model->query->len ? sites_through(model, FRAME_NONE) : NULL;
        branches_build(&model->branches, &model->folding, model->by_site, chosen, model->inverted);
    }
    return &model->branches;
}

static void need_index(struct model *model) {
    need_outline(model);
    model_total(model);
    if (is_due(model, INDEX))
        function_index_build(&model->index, &model->outline.stacks, &model->analysis->classifier,
                             GROUP_FUNCTION);
}

const function_rows *model_functions(struct model *model) {
    need_index(model);
    if (is_due(model, FUNCTIONS)) {
        model->by_stack = memory_new(struct amount, model->outline.stacks.count);
        for (size_t site = 0; site < model->analysis->profile.sites.count; site++)
            amount_add(&model->by_stack[model->site_stacks[site]], model->by_site[site]);
        functions_tabulate(&model->index, model->by_stack, &model->functions);
        functions_sort(&model->functions, &model->analysis->profile.catalog, ORDER_TOTAL);
    }
    return &model->functions;
}

void model_neighbours(struct model *model, uint32_t function, function_rows *callers,
                      function_rows *callees) {
    model_functions(model);
    functions_neighbours(&model->index, model->by_stack, function, callers, callees);
}

uint32_t model_heaviest_site(struct model *model, uint32_t function) {
    need_index(model);
    g_autofree bool *through = sites_through(model, function);
    uint32_t heaviest = NO_SITE;
    int64_t most = 0;
    for (uint32_t site = 0; site < model->analysis->profile.sites.count; site++) {
        if (through[site] && magnitude(model->by_site[site].value) > most) {
            most = magnitude(model->by_site[site].value);
            heaviest = site;
        }
    }
    return heaviest;
}

void model_unwind(struct model *model, uint32_t site, id_array *frames) {
    need_outline(model);
    stacks_unwind(&model->outline.stacks, model->site_stacks[site], frames);
}

void model_align_baseline(struct model *model) {
    const struct selection *selection = &model->analysis->selection;
    const struct profile *profile = selection->profile, *earlier = &model->baseline->profile;
    struct range range = selection->range;
    model->baseline->selection.range = (struct range){
        range.first ? ticks_at(earlier, ticks_start_ns(profile, range.first) + 1) : 0,
        range.last < ticks_all(profile).last
            ? ticks_at(earlier, profile->ticks.items[range.last].end_ns + 1)
            : ticks_all(earlier).last};
}

const struct leak_report *model_leaks(struct model *model) {
    if (!is_due(model, LEAKS))
        return &model->leaks;
    struct selection *selection = &model->analysis->selection;
    struct range chosen = selection->range;
    if (model->is_moment)
        selection->range.first = 0;
    if (model->baseline)
        model_align_baseline(model);
    leak_report_build(&model->leaks, model->analysis, model->suppressions, model->baseline);
    selection->range = chosen;
    return &model->leaks;
}

const struct comparison *model_comparison(struct model *model) {
    struct selection *selection = &model->analysis->selection;
    const struct metric *metric =
        profile_metric(&model->baseline->profile, selection->metric->name);
    if (!metric || !g_str_equal(metric->unit, selection->metric->unit))
        return NULL;
    if (is_due(model, COMPARISON)) {
        struct filter chosen = selection->filter;
        selection->filter = model->given;
        model->baseline->selection.metric = metric;
        model->baseline->outline.split_threads = model->analysis->outline.split_threads;
        model_align_baseline(model);
        comparison_build(&model->comparison, model->baseline, model->analysis, model->suppressions);
        selection->filter = chosen;
    }
    return &model->comparison;
}
