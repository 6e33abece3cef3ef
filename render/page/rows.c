/* A page's rows: sites, pooled by pruned stack, thread the line that answers for them, and
 * finding. */
#include "base/parallel.h"
#include "render/json.h"
#include "render/page/draft.h"
#include "render/page/prune.h"

/* So many take long enough to pool that the findings are best worked out meanwhile. With fewer,
 * that is left to be done beside the series. */
enum { MANY_SITES = 100000 };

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

/* Those with the highest peaks. */
static bool *choose_processes(const struct draft *draft) {
    const struct selection *selection = &draft->content->analysis->selection;
    size_t count = selection->profile->processes.count;
    g_autofree float *peaks = memory_new(float, count);
    id_array order = {0};
    for (uint32_t i = 0; i < count; i++) {
        peaks[i] = (float)selection->profile->processes.items[i]->peak_bytes;
        if (filter_has_process(&selection->filter, i))
            array_push(&order, i);
    }
    array_sort(&order, heaviest_first, peaks);
    bool *chosen = memory_new(bool, count);
    for (size_t i = 0; i < MIN(order.count, draft->detail.most_processes); i++)
        chosen[order.items[i]] = true;
    array_free(&order);
    return chosen;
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
            process =
                draft->processes_apart[process] ? process : (uint32_t)profile->processes.count;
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

struct pooling {
    struct draft *draft;
    struct pruning *pruning;
    const uint32_t *threads; /* by the profile's */
    const bool *owners;
    ARRAY(struct row) rows;
};

/* Most stacks have one row, which is found without hashing. */
static void pool_sites(struct pooling *pooling) {
    const struct content *content = pooling->draft->content;
    const struct profile *profile = &content->analysis->profile;
    id_array by_stack = {0}, by_other = {0}; /* rows, plus 1 */
    TABLE(struct row) others = {0};
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        pooling->draft->rows[site] = NO_ROW;
        if (content->stacks[site] == NO_STACK)
            continue;
        struct row row = {pruning_stack(pooling->pruning, content->stacks[site]),
                          pooling->threads[profile_context(profile, site)->thread],
                          pooling->owners[content->owners[site]] ? content->owners[site]
                                                                 : FRAME_NONE};
        if (row.stack >= by_stack.count)
            array_resize(&by_stack, pooling->pruning->stacks.count);
        uint32_t *known = &by_stack.items[row.stack];
        if (*known && memcmp(&pooling->rows.items[*known - 1], &row, sizeof row) != 0) {
            uint32_t other = table_intern(&others, &row);
            array_resize(&by_other, others.count);
            known = &by_other.items[other];
        }
        if (!*known) {
            array_push(&pooling->rows, row);
            *known = (uint32_t)pooling->rows.count;
        }
        pooling->draft->rows[site] = *known - 1;
    }
    array_free(&by_stack);
    array_free(&by_other);
    table_free(&others);
}

/* Pooling reads neither the leak report nor the catalog, which explaining changes. */
static void pool_or_explain(void *context, size_t job) {
    struct pooling *pooling = context;
    if (job == 0)
        leak_report_explain(&pooling->draft->content->leaks);
    else
        pool_sites(pooling);
}

struct split {
    uint32_t row, finding;
};

typedef TABLE(struct split) split_table;

/* Gives each row the finding of its first site. The sites of other findings move to new rows, which
 * are returned, to follow the rest. */
static split_table assign_findings(struct draft *draft) {
    const uint32_t *findings = draft->content->leaks.findings.by_site;
    split_table splits = {0};
    for (size_t site = 0; findings && site < draft->content->analysis->profile.sites.count;
         site++) {
        struct split split = {draft->rows[site], findings[site]};
        if (split.row == draft->row_findings.count) /* rows are numbered as first seen */
            array_push(&draft->row_findings, split.finding);
        else if (split.row != NO_ROW && draft->row_findings.items[split.row] != split.finding)
            draft->rows[site] = (uint32_t)draft->row_count + table_intern(&splits, &split);
    }
    return splits;
}

static void split_by_finding(struct pooling *pooling) {
    struct draft *draft = pooling->draft;
    draft->row_count = pooling->rows.count;
    split_table splits = assign_findings(draft);
    for (size_t i = 0; i < splits.count; i++) {
        struct row copy = pooling->rows.items[splits.items[i].row];
        array_push(&pooling->rows, copy);
        array_push(&draft->row_findings, splits.items[i].finding);
    }
    table_free(&splits);
}

bool draft_rows_fit_findings(struct draft *draft) {
    if (draft->row_findings.count)
        return true;
    split_table splits = assign_findings(draft);
    bool fit = splits.count == 0;
    table_free(&splits);
    return fit;
}

void draft_add_rows(struct draft *draft) {
    struct content *content = draft->content;
    struct pruning pruning;
    pruning_init(&pruning, &content->outline, content->stack_weights,
                 (struct pruning_limits){.budget = draft->detail.node_budget,
                                         .keeps_leaves = draft->detail.keeps_leaves,
                                         .is_minor = content->only_imports,
                                         .minor_budget = draft->detail.import_budget});
    note_merged_functions(draft, &pruning);
    draft->processes_apart = choose_processes(draft);
    g_autofree uint32_t *positions = add_threads(draft);
    g_autofree bool *owners = choose_owners(draft);
    struct pooling pooling = {draft, &pruning, positions, .owners = owners};
    if (content->analysis->profile.sites.count >= MANY_SITES)
        parallel_for(2, pool_or_explain, &pooling);
    else
        pool_sites(&pooling);
    split_by_finding(&pooling);
    json_object_set_new(draft->data, "stacks", draft_put_stacks(draft, &pruning.stacks));
    size_t start = draft->numbers.count;
    for (size_t i = 0; i < pooling.rows.count; i++) {
        const struct row *row = &pooling.rows.items[i];
        numbers_put(&draft->numbers, (int64_t)row->stack - (i ? row[-1].stack : 0));
        numbers_put(&draft->numbers, row->thread);
        numbers_put(&draft->numbers, draft_frame(draft, row->owner));
    }
    json_object_set_new(draft->data, "rows", numbers_since(&draft->numbers, start));
    json_set_int(draft->data, "importsFrame",
                 draft_frame(draft, content->leaks.lines.owners.imports));
    json_set_int(draft->data, "mergedFrame", draft_frame(draft, pruning.cut_frame));
    json_set_int(json_object_get(draft->data, "merged"), "nodes", (int64_t)pruning.cut_count);
    draft->row_count = pooling.rows.count;
    draft->is_pruned = pruning.cut_count > 0;
    array_free(&pooling.rows);
    pruning_free(&pruning);
}
