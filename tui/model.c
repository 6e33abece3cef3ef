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
    WORKERS = 1 << 8,
    PEAK = 1 << 9,
    HOLDINGS = 1 << 10,
    LEAK_MATCHES = 1 << 11,
    OF_SELECTION = AMOUNTS | BRANCHES | FUNCTIONS | COMPARISON | PEAK | HOLDINGS,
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
                       .is_given_by_path = analysis->selection.metric->is_by_path,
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
    if (parts & LEAKS) {
        leak_report_free(&model->leaks);
        array_free(&model->leak_rows);
    }
    if (parts & LEAK_MATCHES) {
        g_clear_pointer(&model->matching_lines, g_free);
        g_clear_pointer(&model->matching_findings, g_free);
    }
    if (parts & WORKERS)
        array_free(&model->workers);
    if (parts & PEAK)
        peak_report_free(&model->peak);
    if (parts & HOLDINGS)
        holdings_free(model->holdings);
    if (parts & COMPARISON)
        comparison_free(&model->comparison);
}

static void restore_filter(struct model *model) {
    if (model->owns_filter)
        filter_free(&model->analysis->selection.filter);
    model->analysis->selection.filter = model->given;
    model->owns_filter = false;
}

/* A reference path belongs to a process, but to no thread and no leak. */
static void set_filter(struct model *model, struct who who, const bool *only) {
    const struct profile *profile = &model->analysis->profile;
    struct filter *filter = &model->analysis->selection.filter;
    bool by_path = model->analysis->selection.metric->is_by_path;
    bool given_applies = by_path == model->is_given_by_path || !model->given.sites;
    restore_filter(model);
    if (by_path && who.kind == WHO_THREAD)
        who = (struct who){WHO_PROCESS, profile->threads.items[who.id].process};
    only = by_path ? NULL : only;
    if (who.kind == WHO_ALL && !only && given_applies)
        return;
    model->owns_filter = true;
    *filter = (struct filter){memory_new(bool, profile->processes.count),
                              memory_new(bool, profile->sites.count),
                              given_applies ? model->given.unmatched_focus : NULL};
    for (size_t i = 0; i < profile->processes.count; i++)
        filter->processes[i] =
            filter_has_process(&model->given, i) && (who.kind != WHO_PROCESS || who.id == i);
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        uint32_t thread = profile_context(profile, site)->thread;
        filter->sites[site] = filter->processes[profile->threads.items[thread].process] &&
                              (who.kind != WHO_THREAD || who.id == thread) &&
                              (!given_applies || filter_has_site(&model->given, site)) &&
                              (!only || only[site]);
    }
}

void model_free(struct model *model) {
    restore_filter(model);
    g_free(model->only);
    discard(model, ~0U);
    sources_free(&model->sources);
    owners_free(&model->owners);
    array_free(&model->matched);
    g_string_free(model->query, TRUE);
}

void model_changed(struct model *model, enum change change) {
    static const unsigned outdated[] = {
        [CHANGED_QUERY] = BRANCHES | LEAK_MATCHES,
        [CHANGED_FOLDS] = FOLDING | BRANCHES,
        [CHANGED_METRIC] = OF_SELECTION,
        [CHANGED_SCOPE] = OF_SELECTION | LEAKS | LEAK_MATCHES | WORKERS,
        [CHANGED_SPLIT] = OUTLINE | INDEX | FOLDING | OF_SELECTION,
    };
    discard(model, outdated[change]);
    if (change == CHANGED_QUERY) {
        model->matched.count = 0;
        model->is_query_too_costly = false;
    }
    if (change == CHANGED_METRIC || change == CHANGED_SCOPE)
        set_filter(model, model->who, model->only);
    model->generation++;
}

void model_choose(struct model *model, struct who who) {
    model->who = who;
    model_changed(model, CHANGED_SCOPE);
}

size_t model_process_count(const struct model *model) {
    size_t count = 0;
    for (size_t i = 0; i < model->analysis->profile.processes.count; i++)
        count += filter_has_process(&model->analysis->selection.filter, i);
    return count;
}

bool model_is_uncounted(const struct model *model) {
    const struct selection *selection = &model->analysis->selection;
    for (size_t i = 0; i < selection->profile->processes.count; i++)
        if (filter_has_process(&selection->filter, i) &&
            ticks_censuses_before(selection->profile->processes.items[i],
                                  selection->range.last + 1))
            return false;
    return selection->metric->is_by_path;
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
        g_autofree char *path =
            census_is_step(catalog, frame) ? census_step_text(catalog, frame) : NULL;
        array_push(&texts,
                   path ? g_string_chunk_insert(places, path) : catalog_function(catalog, frame));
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

bool model_leak_row_matches(struct model *model, const struct leak_row *row) {
    const struct leak_report *report = model_leaks(model);
    if (is_due(model, LEAK_MATCHES)) {
        need_outline(model);
        g_autofree bool *sites = sites_through(model, FRAME_NONE);
        model->matching_lines = memory_new(bool, report->lines.ranked.count);
        model->matching_findings = memory_new(bool, report->findings.ranked.count);
        for (size_t site = 0; site < model->analysis->profile.sites.count; site++) {
            if (!sites[site] || report->lines.by_site[site] == NO_GROUP)
                continue;
            model->matching_lines[report->lines.by_site[site]] = true;
            if (report->findings.by_site && report->findings.by_site[site] != NO_GROUP)
                model->matching_findings[report->findings.by_site[site]] = true;
        }
    }
    if (row->kind == ROW_FINDING)
        return model->matching_findings[row->index];
    return row->line && model->matching_lines[row->line - report->lines.ranked.items];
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

/* A report that has a metric of its own borrows the selection, and then gives it back. */
struct loan {
    const struct metric *metric;
    struct range range;
};

static struct loan borrow(struct model *model, const struct metric *metric, struct who who,
                          const bool *only) {
    struct selection *selection = &model->analysis->selection;
    struct loan loan = {selection->metric, selection->range};
    selection->metric = metric;
    set_filter(model, who, only);
    return loan;
}

static void give_back(struct model *model, struct loan loan) {
    model->analysis->selection.metric = loan.metric;
    model->analysis->selection.range = loan.range;
    set_filter(model, model->who, model->only);
}

static struct loan borrow_for_leaks(struct model *model, struct who who) {
    struct loan loan = borrow(model, leak_lines_metric(&model->analysis->profile), who, NULL);
    if (model->is_moment)
        model->analysis->selection.range.first = 0;
    return loan;
}

const struct leak_report *model_leaks(struct model *model) {
    if (!is_due(model, LEAKS))
        return &model->leaks;
    struct loan loan = borrow_for_leaks(model, model->who);
    if (model->baseline)
        model_align_baseline(model);
    leak_report_build(&model->leaks, model->analysis, model->suppressions, model->baseline);
    leak_rows_build(&model->leak_rows, &model->leaks);
    give_back(model, loan);
    return &model->leaks;
}

const leak_row_array *model_leak_rows(struct model *model) {
    model_leaks(model);
    return &model->leak_rows;
}

const worker_row_array *model_workers(struct model *model) {
    if (!is_due(model, WORKERS))
        return &model->workers;
    struct leak_report everyone = {0};
    const struct leak_report *report = model->who.kind == WHO_ALL ? model_leaks(model) : &everyone;
    struct loan loan = borrow_for_leaks(model, (struct who){WHO_ALL, 0});
    if (report == &everyone)
        leak_report_build(&everyone, model->analysis, model->suppressions, NULL);
    worker_rows_build(&model->workers, report, &model->analysis->selection);
    give_back(model, loan);
    if (report == &everyone)
        leak_report_free(&everyone);
    return &model->workers;
}

const struct peak_report *model_peak(struct model *model) {
    if (!is_due(model, PEAK))
        return &model->peak;
    struct analysis *analysis = model->analysis;
    const struct metric *metric = profile_metric(&analysis->profile, METRIC_PEAK);
    struct loan loan = borrow(model, metric, model->who, model->only);
    g_autofree struct amount *at_peak = selection_amounts(&analysis->selection);
    peak_report_explain(&model->peak, analysis, at_peak, &model->owners);
    rss_explain(&model->peak.rss, &analysis->selection, true);
    give_back(model, loan);
    return &model->peak;
}

const struct holdings *model_holdings(struct model *model) {
    if (is_due(model, HOLDINGS))
        model->holdings = holdings_new(model->analysis);
    return model->holdings;
}

const struct comparison *model_comparison(struct model *model) {
    struct selection *selection = &model->analysis->selection;
    const struct metric *metric =
        profile_metric(&model->baseline->profile, selection->metric->name);
    if (!metric || !g_str_equal(metric->unit, selection->metric->unit))
        return NULL;
    if (is_due(model, COMPARISON)) {
        struct loan loan = borrow(model, selection->metric, (struct who){WHO_ALL, 0}, NULL);
        model->baseline->selection.metric = metric;
        model->baseline->outline.split_threads = model->analysis->outline.split_threads;
        model_align_baseline(model);
        comparison_build(&model->comparison, model->baseline, model->analysis, model->suppressions);
        give_back(model, loan);
    }
    return &model->comparison;
}
