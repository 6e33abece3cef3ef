/* One try at a page's data, at one level of detail. Each section is written by its own file. */
#pragma once

#include "render/page/content.h"
#include "render/page/numbers.h"

struct detail {
    size_t node_budget, import_budget; /* see struct pruning_limits */
    size_t most_buckets, most_threads, most_listed, most_functions, most_calls;
    size_t most_frames_with_source;
    float least_weight_with_source; /* of a library's frame, once stacks have to be merged */
    size_t most_processes;          /* that can be chosen in the page; each needs its own peaks */
    size_t longest_name;
    bool keeps_leaves;
};

#define NO_ROW UINT32_MAX

struct draft {
    struct content *content;
    struct detail detail;
    json_t *data;
    number_bytes numbers;
    TABLE(uint32_t) frames; /* those of the profile that the page mentions; the first is none */
    uint32_t *rows;         /* by site: the row that it is added into, or NO_ROW */
    size_t row_count;
    id_array
        row_findings; /* by row: the rank of the finding that all its sites are in, or NO_GROUP */
    bool *processes_apart; /* those that can be chosen */
    bool is_pruned, merges_beyond_imports;
    GHashTable *merged_functions; /* the frames of those that pruning took out of some stack */
};

/* The page's id for a frame. */
static inline uint32_t draft_frame(struct draft *draft, uint32_t frame) {
    return table_intern(&draft->frames, &frame);
}

/* A string, cut if it is longer than the page can afford. */
MUST_CHECK json_t *draft_name(const struct draft *draft, const char *text);

/* Puts each stack's distance from its parent, and its frame. Returns the reference. */
MUST_CHECK json_t *draft_put_stacks(struct draft *draft, const stack_table *stacks);

/* In the order that they must be called. */
void draft_add_rows(struct draft *draft);
void draft_add_metrics(struct draft *draft);
/* False if the findings came only after the rows, and one row has sites of two. The draft must then
 * be begun again. */
MUST_CHECK bool draft_rows_fit_findings(struct draft *draft);
void draft_add_functions(struct draft *draft);
void draft_add_leaks(struct draft *draft);
void draft_add_peak(struct draft *draft);
void draft_add_facts(struct draft *draft);
void draft_add_comparisons(struct draft *draft);
void draft_add_compared_series(struct draft *draft);
void draft_add_frames(struct draft *draft);
