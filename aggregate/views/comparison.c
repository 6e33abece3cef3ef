#include "aggregate/views/comparison.h"

#include "aggregate/views/matching.h"

typedef ARRAY(struct amount) amount_array;

static amount_array add_baseline(struct outline *shared, struct analysis *before) {
    struct outline outline;
    g_autofree struct amount *own = analysis_outline(before, GROUP_FUNCTION, &outline);
    g_autofree uint32_t *moved = memory_new(uint32_t, outline.stacks.count);
    struct matching matching;
    matching_init(&matching, &before->traits, shared->traits);
    for (size_t i = 1; i < outline.stacks.count; i++) {
        struct stack stack = outline.stacks.items[i];
        moved[i] = stacks_push(&shared->stacks, moved[stack.parent],
                               matching_frame(&matching, stack.frame));
    }
    amount_array amounts = {0};
    array_resize(&amounts, shared->stacks.count);
    for (size_t i = 0; i < outline.stacks.count; i++)
        amount_add(&amounts.items[moved[i]], own[i]);
    matching_free(&matching);
    outline_free(&outline);
    return amounts;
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
    function_index_build(&index, &comparison->outline.stacks, comparison->outline.traits,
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
    for (size_t frame = 0; frame < catalog->frames.count; frame++)
        if (change_of(by_frame[frame].own) || change_of(by_frame[frame].total))
            array_push(&comparison->rows, by_frame[frame]);
    array_sort(&comparison->rows, most_changed_first, NULL);
    array_free(&rows);
    function_index_free(&index);
}

void comparison_build(struct comparison *comparison, struct analysis *before,
                      struct analysis *after) {
    *comparison = (struct comparison){0};
    amount_array own[SIDES] = {[AFTER].items =
                                   analysis_outline(after, GROUP_FUNCTION, &comparison->outline)};
    const stack_table *stacks = &comparison->outline.stacks;
    own[AFTER].count = own[AFTER].capacity = stacks->count;
    own[BEFORE] = add_baseline(&comparison->outline, before);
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

void comparison_free(struct comparison *comparison) {
    outline_free(&comparison->outline);
    for (int side = BEFORE; side < SIDES; side++)
        g_clear_pointer(&comparison->own[side], g_free);
    g_clear_pointer(&comparison->change, g_free);
    array_free(&comparison->rows);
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
