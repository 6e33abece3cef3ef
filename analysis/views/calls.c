#include "analysis/views/calls.h"

void call_index_build(struct call_index *index, const struct function_index *functions) {
    const struct stack *stacks = functions->stacks->items;
    *index = (struct call_index){.functions = functions,
                                 .last_calls = memory_new(uint32_t, functions->stacks->count),
                                 .earlier_calls = memory_new(uint32_t, functions->stacks->count)};
    table_intern(&index->calls, &(struct call){0});
    g_autofree struct stack_link *links = stacks_link(functions->stacks);
    /* By function: the call that its innermost frame makes, on the way to the current node. */
    g_autofree uint32_t *making = memory_new(uint32_t, functions->catalog->frames.count);
    for (uint32_t node = links[STACK_EMPTY].first_child; node;) {
        struct call call = {function_index_group(functions, stacks[node].parent),
                            function_index_group(functions, node)};
        making[call.caller] = index->last_calls[node] = table_intern(&index->calls, &call);
        index->earlier_calls[node] = making[call.callee];
        uint32_t next = links[node].first_child;
        for (; !next && node; node = stacks[node].parent) {
            making[function_index_group(functions, node)] = index->earlier_calls[node];
            next = links[node].next_sibling;
        }
        node = next;
    }
}

void call_index_free(struct call_index *index) {
    table_free(&index->calls);
    g_clear_pointer(&index->last_calls, g_free);
    g_clear_pointer(&index->earlier_calls, g_free);
}

void calls_tabulate(const struct call_index *index, const struct amount *own, call_rows *rows) {
    const stack_table *stacks = index->functions->stacks;
    g_autofree struct call_row *by_call = memory_new(struct call_row, index->calls.count);
    g_autofree struct amount *totals = g_memdup2(own, stacks->count * sizeof *own);
    for (size_t node = stacks->count - 1; node > 0; node--) {
        if (amount_is_zero(totals[node]))
            continue;
        amount_add(&totals[stacks->items[node].parent], totals[node]);
        struct call_row *last = &by_call[index->last_calls[node]];
        struct call_row *earlier = &by_call[index->earlier_calls[node]];
        amount_add(&last->leaving, totals[node]);
        if (index->functions->outermost[node])
            amount_add(&last->entering, totals[node]);
        else
            earlier->leaving = amount_minus(earlier->leaving, totals[node]);
    }
    rows->count = 0;
    for (size_t i = 1; i < index->calls.count; i++) {
        struct call_row row = by_call[i];
        row.call = index->calls.items[i];
        if (row.call.caller && row.call.caller != row.call.callee &&
            !(amount_is_zero(row.entering) && amount_is_zero(row.leaving)))
            array_push(rows, row);
    }
}
