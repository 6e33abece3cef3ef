#include "analysis/views/comparison.h"

#include "analysis/views/renames.h"

typedef ARRAY(struct amount) amount_array;

static struct amount *unsuppressed_amounts(const struct analysis *analysis,
                                           const struct suppressions *suppressions,
                                           struct amount *suppressed) {
    const struct profile *profile = &analysis->profile;
    struct amount *by_site = selection_amounts(&analysis->selection);
    g_autofree uint32_t *rules = suppressions_by_stack(suppressions, &profile->catalog);
    for (size_t site = 0; site < profile->sites.count; site++) {
        if (!rules[profile->sites.items[site].stack])
            continue;
        amount_add(suppressed, by_site[site]);
        by_site[site] = (struct amount){0};
    }
    return by_site;
}

static void outline_side(struct outline *outline, struct analysis *analysis) {
    struct outline_options options = analysis_outline_options(analysis, GROUP_FUNCTION);
    outline_init(outline, &analysis->classifier, &options);
}

/* Adds a run's stacks to the shared ones, and gives where each went. */
static uint32_t *share_stacks(struct comparison *comparison, enum side side,
                              const struct outline *outline) {
    struct outline *shared = &comparison->outline;
    uint32_t *moved = memory_new(uint32_t, outline->stacks.count);
    struct matching matching = {0};
    if (side == BEFORE) { /* both outlines have now made the placeholders that must match */
        matching_init(&matching, outline->classifier, shared->classifier);
        renames_follow(&matching);
    }
    for (size_t i = 1; i < outline->stacks.count; i++) {
        struct stack stack = outline->stacks.items[i];
        uint32_t frame = side == BEFORE ? matching_frame(&matching, stack.frame)
                                        : matching_function(shared->classifier, stack.frame);
        moved[i] = stacks_push(&shared->stacks, moved[stack.parent], frame);
    }
    for (size_t i = 0; i < matching.renames.count; i++)
        array_push(&comparison->renames, matching.renames.items[i]);
    matching_free(&matching);
    return moved;
}

/* Gives a run's amounts by the shared stacks. */
static amount_array add_side(struct comparison *comparison, enum side side,
                             struct analysis *analysis, const struct suppressions *suppressions) {
    struct outline outline;
    outline_side(&outline, analysis);
    g_autofree struct amount *by_site =
        unsuppressed_amounts(analysis, suppressions, &comparison->suppressed[side]);
    g_autofree struct amount *own = outline_amounts(&outline, by_site);
    g_autofree uint32_t *moved = share_stacks(comparison, side, &outline);
    amount_array amounts = {0};
    array_resize(&amounts, comparison->outline.stacks.count);
    for (size_t i = 0; i < outline.stacks.count; i++)
        amount_add(&amounts.items[moved[i]], own[i]);
    outline_free(&outline);
    return amounts;
}

uint32_t *comparison_place_sites(struct comparison *comparison, enum side side,
                                 struct analysis *analysis) {
    size_t count = analysis->profile.sites.count;
    struct outline outline;
    outline_side(&outline, analysis);
    uint32_t *by_site = memory_new(uint32_t, count);
    for (uint32_t site = 0; site < count; site++)
        if (filter_has_site(&analysis->selection.filter, site))
            by_site[site] = outline_site(&outline, site);
    g_autofree uint32_t *moved = share_stacks(comparison, side, &outline);
    for (uint32_t site = 0; site < count; site++)
        by_site[site] = moved[by_site[site]];
    outline_free(&outline);
    return by_site;
}

static int most_changed_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct compared_row *a = left, *b = right;
    int order = ORDER(magnitude(change_of(b->own)), magnitude(change_of(a->own)));
    if (!order)
        order = ORDER(magnitude(change_of(b->total)), magnitude(change_of(a->total)));
    return order ? order : ORDER(a->frame, b->frame);
}

static void tabulate(struct comparison *comparison) {
    struct function_index index;
    function_index_build(&index, &comparison->outline.stacks, comparison->outline.classifier,
                         GROUP_LINE);
    const struct catalog *catalog = index.catalog;
    g_autofree struct compared_row *by_frame =
        memory_new(struct compared_row, catalog->frames.count);
    function_rows rows = {0};
    for (int side = BEFORE; side < SIDES; side++) {
        functions_tabulate(&index, comparison->own[side], &rows);
        for (size_t i = 0; i < rows.count; i++) {
            struct compared_row *row = &by_frame[rows.items[i].frame];
            row->frame = rows.items[i].frame;
            row->own[side] = rows.items[i].own;
            row->total[side] = rows.items[i].total;
        }
    }
    for (const struct compared_row *row = by_frame; row < by_frame + catalog->frames.count; row++) {
        if (change_of(row->own) || change_of(row->total))
            array_push(&comparison->rows, *row);
        else if (count_change_of(row->own) || count_change_of(row->total))
            array_push(&comparison->recounted, *row);
    }
    array_sort(&comparison->rows, most_changed_first, NULL);
    array_free(&rows);
    function_index_free(&index);
}

void comparison_begin(struct comparison *comparison, struct analysis *after) {
    *comparison = (struct comparison){0};
    outline_init(&comparison->outline, &after->classifier, &after->outline);
    comparison->outline.options.grouping = GROUP_FUNCTION;
}

static void build(struct comparison *comparison, struct analysis *before, struct analysis *after,
                  const struct suppressions *suppressions) {
    comparison_begin(comparison, after);
    const stack_table *stacks = &comparison->outline.stacks;
    amount_array own[SIDES];
    own[AFTER] = add_side(comparison, AFTER, after, suppressions);
    own[BEFORE] = add_side(comparison, BEFORE, before, suppressions);
    array_resize(&own[AFTER], stacks->count);
    comparison->change = memory_new(struct amount, stacks->count);
    for (size_t i = 0; i < stacks->count; i++)
        comparison->change[i] = amount_minus(own[AFTER].items[i], own[BEFORE].items[i]);
    for (int side = BEFORE; side < SIDES; side++) {
        comparison->own[side] = own[side].items;
        comparison->total[side] = amounts_sum(own[side].items, stacks->count);
    }
    tabulate(comparison);
}

void comparison_build(struct comparison *comparison, struct analysis *before,
                      struct analysis *after, const struct suppressions *given) {
    struct suppressions suppressions = {0};
    if (after->selection.metric->is_unfreed)
        suppressions = suppressions_in_force(given, &after->profile);
    build(comparison, before, after, &suppressions);
    suppressions_free(&suppressions);
}

void comparison_free(struct comparison *comparison) {
    outline_free(&comparison->outline);
    for (int side = BEFORE; side < SIDES; side++)
        g_clear_pointer(&comparison->own[side], g_free);
    g_clear_pointer(&comparison->change, g_free);
    array_free(&comparison->rows);
    array_free(&comparison->recounted);
    array_free(&comparison->renames);
}

const char *comparison_word(const struct amount sides[SIDES]) {
    if (change_of(sides) == 0)
        return "unchanged";
    if (sides[BEFORE].value == 0)
        return "new";
    if (sides[AFTER].value == 0)
        return "gone";
    return change_of(sides) > 0 ? "grew" : "shrank";
}
