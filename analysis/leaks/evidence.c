#include "analysis/leaks/evidence.h"

struct key {
    uint32_t rank, stack;
};

static int compare_stacks(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct evidence_stack *a = left, *b = right;
    if (a->rank != b->rank)
        return ORDER(a->rank, b->rank);
    return a->left.value != b->left.value ? ORDER(b->left.value, a->left.value)
                                          : ORDER(a->stack, b->stack);
}

void evidence_gather(struct stack_evidence *evidence, struct analysis *analysis,
                     const struct leak_lines *leak_lines) {
    *evidence = (struct stack_evidence){.first = memory_new(size_t, leak_lines->ranked.count + 1)};
    outline_init(&evidence->outline, &analysis->classifier, &analysis->outline);
    TABLE(struct key) keys = {0};
    for (uint32_t site = 0; site < analysis->profile.sites.count; site++) {
        uint32_t rank = leak_lines->by_site[site];
        if (rank == NO_GROUP || (amount_is_zero(leak_lines->left_by_site[site]) &&
                                 site != leak_lines->ranked.items[rank].example_site))
            continue;
        const struct key key = {rank, outline_site(&evidence->outline, site)};
        uint32_t index = table_intern(&keys, &key);
        if (index == evidence->stacks.count) {
            array_push(&evidence->stacks, (struct evidence_stack){key.rank, key.stack, {0, 0}});
            evidence->first[rank + 1]++;
        }
        amount_add(&evidence->stacks.items[index].left, leak_lines->left_by_site[site]);
    }
    table_free(&keys);
    array_sort(&evidence->stacks, compare_stacks, NULL);
    for (size_t rank = 0; rank < leak_lines->ranked.count; rank++)
        evidence->first[rank + 1] += evidence->first[rank];
}

void evidence_free(struct stack_evidence *evidence) {
    outline_free(&evidence->outline);
    array_free(&evidence->stacks);
    g_clear_pointer(&evidence->first, g_free);
}
