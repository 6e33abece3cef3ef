#include "tui/holdings.h"

#include "analysis/holders/holders.h"

struct holdings {
    struct holders report;
};

struct holdings *holdings_new(struct analysis *analysis) {
    struct holdings *holdings = memory_new(struct holdings, 1);
    holders_build(&holdings->report, analysis, true);
    return holdings;
}

void holdings_free(struct holdings *holdings) {
    holders_free(&holdings->report);
    g_free(holdings);
}

static int largest_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct holding_part *a = left, *b = right;
    int order = ORDER(b->amount.value, a->amount.value);
    return order ? order : ORDER(a->key, b->key);
}

static holding_parts sum_shares(const holder_shares *shares, const bool *paths) {
    holding_parts parts = {0};
    TABLE(uint32_t) keys = {0};
    for (size_t i = 0; i < shares->count; i++) {
        struct holder_share share = shares->items[i];
        if (!paths[share.holder] || !share.key)
            continue;
        uint32_t id = table_intern(&keys, &share.key);
        if (id >= parts.count)
            array_push(&parts, (struct holding_part){.key = share.key});
        amount_add(&parts.items[id].amount, share.amount);
    }
    table_free(&keys);
    array_sort(&parts, largest_first, NULL);
    return parts;
}

struct holding holdings_at(const struct holdings *holdings, uint32_t step) {
    const struct holders *report = &holdings->report;
    const struct stack *paths = report->outline.stacks.items;
    struct holding holding = {.is_compared = holders_most_censuses(report) > 1};
    g_autofree bool *below = memory_new(bool, report->by_path.count);
    for (size_t path = 1; path < report->by_path.count; path++) {
        below[path] = paths[path].frame == step || below[paths[path].parent];
        if (paths[path].frame != step)
            continue;
        amount_add(&holding.first, report->by_path.items[path].first);
        amount_add(&holding.last, report->by_path.items[path].total);
        holding.is_rising |= report->by_path.items[path].is_rising;
    }
    holding.types = sum_shares(&report->types, below);
    holding.lines = sum_shares(&report->lines, below);
    return holding;
}

void holding_free(struct holding *holding) {
    array_free(&holding->types);
    array_free(&holding->lines);
}
