/* A page's rows: sites, pooled by pruned stack, thread and the line that answers for them. */
#include "render/json.h"
#include "render/page/draft.h"
#include "render/page/prune.h"

struct row {
    uint32_t stack, thread, owner;
};

json_t *draft_put_stacks(struct draft *draft, const stack_table *stacks) {
    size_t start = draft->numbers.count;
    for (uint32_t i = 1; i < stacks->count; i++) {
        numbers_put(&draft->numbers, i - stacks->items[i].parent);
        numbers_put(&draft->numbers, draft_frame(draft, stacks->items[i].frame));
    }
    return numbers_since(&draft->numbers, start);
}

static int heaviest_first(const void *left, const void *right, void *context) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const float *weights = context;
    return weights[a] != weights[b] ? ORDER(weights[b], weights[a]) : ORDER(a, b);
}

/* Lists the page's threads: the heaviest each by itself, and the rest of a process as one. Returns
 * where each of the profile's threads is in that list. One that has only reference paths gets no
 * label, and is not offered. */
static uint32_t *add_threads(struct draft *draft) {
    const struct profile *profile = &draft->content->analysis->profile;
    uint32_t *positions = memory_new(uint32_t, profile->threads.count);
    g_autofree bool *has_code = memory_new(bool, profile->threads.count);
    for (uint32_t site = 0; site < profile->sites.count; site++)
        has_code[profile_context(profile, site)->thread] |= !profile_is_path(profile, site);
    id_array order = {0};
    for (uint32_t i = 0; i < profile->threads.count; i++)
        array_push(&order, i);
    array_sort(&order, heaviest_first, draft->content->thread_weights);
    json_t *list = json_array();
    TABLE(uint32_t) rests = {0}; /* by process */
    size_t apart = 0, merged = 0;
    for (size_t i = 0; i < order.count; i++) {
        uint32_t thread = order.items[i], process = profile->threads.items[thread].process;
        bool used = draft->content->thread_weights[thread] > 0;
        if (used && i < draft->detail.most_threads) {
            g_autofree char *label =
                has_code[thread] ? profile_thread_label(profile, thread) : g_strdup("");
            json_array_append_new(
                list, json_pack("{si so}", "process", process, "label", draft_name(draft, label)));
            positions[thread] = (uint32_t)apart++;
        } else if (used) {
            process = MIN(process, MOST_PROCESSES_APART);
            positions[thread] = (uint32_t)apart + table_intern(&rests, &process);
            merged++;
        }
    }
    for (size_t i = 0; i < rests.count; i++)
        json_array_append_new(
            list, json_pack("{si ss}", "process", rests.items[i], "label", "(other threads)"));
    json_object_set_new(draft->data, "threads", list);
    json_set_int(json_object_get(draft->data, "merged"), "threads", (int64_t)merged);
    table_free(&rests);
    array_free(&order);
    return positions;
}

/* By frame, whether rows are told apart by it as their owner. Imports always are, to be folded. */
static bool *choose_owners(const struct draft *draft) {
    const struct content *content = draft->content;
    bool *chosen = memory_new(bool, content->frame_count);
    id_array order = {0};
    for (uint32_t frame = 0; frame < content->frame_count; frame++)
        if (content->owner_weights[frame] > 0)
            array_push(&order, frame);
    array_sort(&order, heaviest_first, content->owner_weights);
    for (size_t i = 0; i < MIN(order.count, 4 * draft->detail.most_listed); i++)
        chosen[order.items[i]] = true;
    chosen[content->leaks.lines.owners.imports] = true;
    array_free(&order);
    return chosen;
}

static void note_merged_functions(struct draft *draft, const struct pruning *pruning) {
    const struct outline *outline = pruning->outline;
    g_autofree bool *seen = memory_new(bool, outline->classifier->profile->catalog.frames.count);
    for (size_t i = 1; i < outline->stacks.count; i++) {
        uint32_t frame = outline->stacks.items[i].frame;
        draft->merges_beyond_imports |= pruning->is_cut[i] && !draft->content->only_imports[i];
        if (!pruning->is_cut[i] || seen[frame])
            continue;
        seen[frame] = true;
        uint32_t function = outline_group(outline->classifier, frame, GROUP_FUNCTION);
        g_hash_table_add(draft->merged_functions, GUINT_TO_POINTER(function));
    }
}

void draft_add_rows(struct draft *draft) {
    struct content *content = draft->content;
    const struct profile *profile = &content->analysis->profile;
    struct pruning pruning;
    pruning_init(&pruning, &content->outline, content->stack_weights,
                 (struct pruning_limits){.budget = draft->detail.node_budget,
                                         .keeps_leaves = draft->detail.keeps_leaves,
                                         .is_minor = content->only_imports,
                                         .minor_budget = draft->detail.import_budget});
    note_merged_functions(draft, &pruning);
    g_autofree uint32_t *positions = add_threads(draft);
    g_autofree bool *owners = choose_owners(draft);
    TABLE(struct row) rows = {0};
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        draft->rows[site] = NO_ROW;
        if (content->stacks[site] == NO_STACK)
            continue;
        struct row row = {pruning_stack(&pruning, content->stacks[site]),
                          positions[profile_context(profile, site)->thread],
                          owners[content->owners[site]] ? content->owners[site] : FRAME_NONE};
        draft->rows[site] = table_intern(&rows, &row);
    }
    json_object_set_new(draft->data, "stacks", draft_put_stacks(draft, &pruning.stacks));
    size_t start = draft->numbers.count;
    for (size_t i = 0; i < rows.count; i++) {
        const struct row *row = &rows.items[i];
        numbers_put(&draft->numbers, (int64_t)row->stack - (i ? row[-1].stack : 0));
        numbers_put(&draft->numbers, row->thread);
        numbers_put(&draft->numbers, draft_frame(draft, row->owner));
    }
    json_object_set_new(draft->data, "rows", numbers_since(&draft->numbers, start));
    json_set_int(draft->data, "importsFrame",
                 draft_frame(draft, content->leaks.lines.owners.imports));
    json_set_int(draft->data, "mergedFrame", draft_frame(draft, pruning.cut_frame));
    json_set_int(json_object_get(draft->data, "merged"), "nodes", (int64_t)pruning.cut_count);
    draft->row_count = rows.count;
    draft->is_pruned = pruning.cut_count > 0;
    table_free(&rows);
    pruning_free(&pruning);
}
