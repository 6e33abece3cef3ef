#include "analysis/leaks/lost.h"

#include "analysis/leaks/lost_census.h"

/* A census knows a block's stack, but not its thread, its allocator or its age. */
struct stack_share {
    uint32_t line;      /* plus 1; 0 if none of the stack's sites is chosen */
    bool is_narrowed;   /* only some of its blocks are chosen */
    struct amount left; /* by those, so no more than this can be lost */
};

static void note_sites(struct stack_share *by_stack, const struct leak_lines *leak_lines,
                       const struct selection *selection, const struct process *process) {
    const struct site *sites = selection->profile->sites.items;
    uint32_t end = process->first_site + process->site_count;
    for (uint32_t site = process->first_site; site < end; site++)
        by_stack[sites[site].stack] =
            (struct stack_share){.is_narrowed = selection_is_ranged(selection)};
    for (uint32_t site = process->first_site; site < end; site++) {
        struct stack_share *share = &by_stack[sites[site].stack];
        if (leak_lines->by_site[site] == NO_GROUP) {
            share->is_narrowed = true;
        } else {
            share->line = leak_lines->by_site[site] + 1;
            amount_add(&share->left, leak_lines->left_by_site[site]);
        }
    }
}

static void add_row(struct lost_line *by_line, struct stack_share *share,
                    const struct census_row *row, const struct catalog *catalog) {
    struct amount amount = row->amount;
    if (share->is_narrowed) {
        amount = (struct amount){CLAMP(share->left.value, 0, amount.value),
                                 CLAMP(share->left.count, 0, amount.count)};
        share->left = amount_minus(share->left, amount);
    }
    amount_add(&by_line[share->line - 1].amount, amount);
    if (catalog->stacks.items[row->path].parent != STACK_EMPTY)
        by_line[share->line - 1].indirect_bytes += amount.value;
}

static int largest_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct lost_line *a = left, *b = right;
    int order = ORDER(b->amount.value, a->amount.value);
    return order ? order : ORDER(a->frame, b->frame);
}

void lost_find(struct lost *lost, const struct leak_lines *leak_lines,
               const struct selection *selection) {
    const struct profile *profile = selection->profile;
    *lost = (struct lost){0};
    g_autofree struct lost_line *by_line = memory_new(struct lost_line, leak_lines->ranked.count);
    g_autofree struct stack_share *by_stack = NULL;
    census_rows rows = {0};
    struct names types;
    names_init(&types);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        const struct census *census = lost_census(selection, process);
        if (!census || !filter_has_process(&selection->filter, i))
            continue;
        lost->is_known = true;
        if (!census->lost_bytes)
            continue;
        if (!by_stack)
            by_stack = memory_new(struct stack_share, profile->catalog.stacks.count);
        note_sites(by_stack, leak_lines, selection, process);
        census_read(process, (size_t)(census - process->censuses.items), &types, &rows);
        for (const struct census_row *row = rows.items; row < rows.items + rows.count; row++)
            if (row->flags & PATH_LOST && by_stack[row->stack].line)
                add_row(by_line, &by_stack[row->stack], row, &profile->catalog);
    }
    for (size_t line = 0; line < leak_lines->ranked.count; line++) {
        by_line[line].frame = leak_lines->ranked.items[line].frame;
        amount_add(&lost->amount, by_line[line].amount);
        if (by_line[line].amount.value)
            array_push(&lost->lines, by_line[line]);
    }
    array_sort(&lost->lines, largest_first, NULL);
    array_free(&rows);
    names_free(&types);
}

void lost_free(struct lost *lost) {
    array_free(&lost->lines);
}
