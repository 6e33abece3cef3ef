/* A page's Compare tab: for each metric that the baseline has too, a tree and a table. */
#include "analysis/views/comparison.h"
#include "base/text.h"
#include "render/json.h"
#include "render/page/draft.h"
#include "render/page/prune.h"
#include "render/wording.h"

static json_t *put_side(struct draft *draft, const struct amount *own, const id_array *rows,
                        size_t row_count) {
    size_t start = draft->numbers.count;
    struct run run;
    run_init(&run, row_count);
    for (size_t stack = 0; stack < rows->count; stack++)
        run_add(&run, rows->items[stack], own[stack]);
    run_flush(&run, 0, 0, &draft->numbers);
    run_free(&run);
    return numbers_since(&draft->numbers, start);
}

/* Here a row is a node of the pruned tree. */
static void add_tree(struct draft *draft, struct comparison *comparison, size_t budget,
                     json_t *object) {
    size_t count = comparison->outline.stacks.count;
    g_autofree float *weights = memory_new(float, count);
    for (size_t i = 0; i < count; i++)
        weights[i] = (float)magnitude(comparison->change[i].value) +
                     (float)magnitude(comparison->change[i].count);
    struct pruning pruning;
    pruning_init(
        &pruning, &comparison->outline, weights,
        (struct pruning_limits){.budget = budget, .keeps_leaves = draft->detail.keeps_leaves});
    id_array rows = {0};
    for (uint32_t i = 0; i < count; i++) {
        bool used = !amount_is_zero(comparison->own[BEFORE][i]) ||
                    !amount_is_zero(comparison->own[AFTER][i]);
        uint32_t row = used ? pruning_stack(&pruning, i) : STACK_EMPTY;
        array_push(&rows, row);
    }
    json_object_set_new(object, "stacks", draft_put_stacks(draft, &pruning.stacks));
    json_object_set_new(object, "before",
                        put_side(draft, comparison->own[BEFORE], &rows, pruning.stacks.count));
    json_object_set_new(object, "after",
                        put_side(draft, comparison->own[AFTER], &rows, pruning.stacks.count));
    array_free(&rows);
    pruning_free(&pruning);
}

static int most_recounted_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct compared_row *a = left, *b = right;
    int order = ORDER(magnitude(count_change_of(b->own)), magnitude(count_change_of(a->own)));
    if (!order)
        order = ORDER(magnitude(count_change_of(b->total)), magnitude(count_change_of(a->total)));
    return order ? order : ORDER(a->frame, b->frame);
}

static void put_row(struct draft *draft, const struct compared_row *row) {
    numbers_put(&draft->numbers, draft_frame(draft, row->frame));
    for (int side = BEFORE; side < SIDES; side++) {
        const int64_t fields[] = {row->own[side].value, row->own[side].count,
                                  row->total[side].value, row->total[side].count};
        for (size_t field = 0; field < G_N_ELEMENTS(fields); field++)
            numbers_put(&draft->numbers, fields[field]);
    }
}

/* The functions whose values changed most, and of the rest those whose counts did. */
static void add_table(struct draft *draft, struct comparison *comparison, json_t *object) {
    size_t start = draft->numbers.count, most = draft->detail.most_functions / 4;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        if (i < most)
            put_row(draft, &comparison->rows.items[i]);
        else
            array_push(&comparison->recounted, comparison->rows.items[i]);
    }
    array_sort(&comparison->recounted, most_recounted_first, NULL);
    size_t listed = MIN(comparison->recounted.count, most);
    for (size_t i = 0; i < listed; i++)
        put_row(draft, &comparison->recounted.items[i]);
    json_object_set_new(object, "functions", numbers_since(&draft->numbers, start));
    json_set_int(object, "unlisted", (int64_t)(comparison->recounted.count - listed));
}

void draft_add_comparisons(struct draft *draft) {
    struct analysis *after = draft->content->analysis, *before = draft->content->options->baseline;
    if (!before)
        return;
    const struct selection kept[] = {before->selection, after->selection};
    json_t *metrics = json_object();
    for (size_t i = 0; i < after->profile.metrics.count; i++) {
        const struct metric *metric = &after->profile.metrics.items[i];
        before->selection.metric = profile_metric(&before->profile, metric->name);
        after->selection.metric = metric;
        if (!before->selection.metric || !g_str_equal(before->selection.metric->unit, metric->unit))
            continue;
        struct comparison comparison;
        comparison_build(&comparison, before, after, draft->content->options->suppressions);
        const int64_t totals[] = {comparison.total[BEFORE].value, comparison.total[AFTER].value};
        json_t *object = json_pack("{so}", "totals", json_integers(totals, SIDES));
        add_table(draft, &comparison, object);
        json_set_bool(object, "suppresses", comparison_suppresses(&comparison));
        add_tree(draft, &comparison, draft->detail.node_budget / after->profile.metrics.count,
                 object);
        json_object_set_new(metrics, metric->name, object);
        comparison_free(&comparison);
    }
    before->selection = kept[BEFORE];
    after->selection = kept[AFTER];
    g_autofree char *run = wording_run(&before->profile);
    json_object_set_new(
        draft->data, "baseline",
        json_pack("{so so so}", "title",
                  json_text(text_basename(before->profile.processes.items[0]->file)), "run",
                  draft_name(draft, run), "metrics", metrics));
}
