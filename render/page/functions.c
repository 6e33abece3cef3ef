/* The amounts of functions and of their calls, which the page cannot work out from pruned stacks.
 */
#include "render/json.h"
#include "render/page/draft.h"

enum relation { RELATION_CALLER, RELATION_CALLEE };

static void put_amount(struct draft *draft, struct amount amount) {
    numbers_put(&draft->numbers, amount.value);
    numbers_put(&draft->numbers, amount.count);
}

static int by_frame(const void *left, const void *right, void *context) {
    (void)context;
    const struct function_row *a = left, *b = right;
    return ORDER(a->frame, b->frame);
}

/* In the order of the page's frames, and as differences, so that the tables compress. */
static json_t *put_functions(struct draft *draft, const function_rows *rows) {
    size_t start = draft->numbers.count, listed = MIN(rows->count, draft->detail.most_functions);
    function_rows sorted = {0};
    for (size_t i = 0; i < listed; i++) {
        array_push(&sorted, rows->items[i]);
        sorted.items[i].frame = draft_frame(draft, rows->items[i].frame);
    }
    array_sort(&sorted, by_frame, NULL);
    for (size_t i = 0; i < listed; i++) {
        const struct function_row *row = &sorted.items[i];
        numbers_put(&draft->numbers, row->frame - (i ? row[-1].frame : 0));
        put_amount(draft, row->own);
        put_amount(draft, amount_minus(row->total, row->own));
    }
    array_free(&sorted);
    if (listed < rows->count)
        json_set_bool(json_object_get(draft->data, "merged"), "functions", true);
    return numbers_since(&draft->numbers, start);
}

/* Where only imports were merged, the calls of libraries would be a fifth of the page. */
static bool deserves_calls(const struct draft *draft, uint32_t function) {
    return draft->merges_beyond_imports ||
           classify(&draft->content->analysis->classifier, function).origin == ORIGIN_MINE;
}

/* By frame, the functions whose callers and callees are all listed: the largest that fit. */
static bool *choose_functions(const struct draft *draft, const struct function_tables *tables) {
    size_t frame_count = draft->content->analysis->profile.catalog.frames.count;
    g_autofree uint32_t *neighbours = memory_new(uint32_t, frame_count);
    for (size_t i = 0; i < tables->calls.count; i++) {
        neighbours[tables->calls.items[i].call.caller]++;
        neighbours[tables->calls.items[i].call.callee]++;
    }
    bool *chosen = memory_new(bool, frame_count);
    size_t room = draft->detail.most_calls;
    for (size_t i = 0; i < tables->functions.count; i++) {
        uint32_t frame = tables->functions.items[i].frame;
        chosen[frame] = neighbours[frame] <= room && deserves_calls(draft, frame);
        room -= chosen[frame] ? neighbours[frame] : 0;
    }
    return chosen;
}

static void put_neighbour(struct draft *draft, uint32_t function, enum relation relation,
                          uint32_t neighbour, struct amount amount) {
    if (amount_is_zero(amount))
        return;
    numbers_put(&draft->numbers, draft_frame(draft, function));
    numbers_put(&draft->numbers, relation);
    numbers_put(&draft->numbers, draft_frame(draft, neighbour));
    put_amount(draft, amount);
}

static json_t *put_calls(struct draft *draft, const struct function_tables *tables) {
    g_autofree bool *chosen = choose_functions(draft, tables);
    size_t start = draft->numbers.count;
    for (size_t i = 0; i < tables->calls.count; i++) {
        const struct call_row *row = &tables->calls.items[i];
        if (chosen[row->call.callee])
            put_neighbour(draft, row->call.callee, RELATION_CALLER, row->call.caller,
                          row->entering);
        if (chosen[row->call.caller])
            put_neighbour(draft, row->call.caller, RELATION_CALLEE, row->call.callee, row->leaving);
    }
    return numbers_since(&draft->numbers, start);
}

void draft_add_functions(struct draft *draft) {
    json_t *metrics = json_object_get(draft->data, "metrics");
    for (size_t i = 0; draft->is_pruned && i < json_array_size(metrics); i++) {
        const struct function_tables *tables = content_tables(draft->content, i);
        json_t *metric = json_array_get(metrics, i);
        json_object_set_new(metric, "functions", put_functions(draft, &tables->functions));
        json_object_set_new(metric, "calls", put_calls(draft, tables));
    }
}
