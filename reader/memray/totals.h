/* Aggregated memray files, which hold each location's share of the peak and of the leaks. */
#pragma once

#include "reader/memray/definitions.h"

struct memray_stack_node {
    struct memray_level on_any_thread, on_main_thread;
    uint32_t depth;
};

struct memray_tree {
    ARRAY(struct memray_stack_node) nodes;
    uint16_t peak, leaks; /* metrics */
};

/* Declares the metrics that such a file has. */
void memray_tree_init(struct memray_tree *tree, struct capture *capture);

/* Each is false with a fault on the stream. */
MUST_CHECK bool memray_tree_add_node(struct memray_tree *tree,
                                     struct memray_definitions *definitions, uint64_t frame_id,
                                     uint64_t parent);
MUST_CHECK bool memray_tree_add_totals(const struct memray_tree *tree,
                                       struct memray_definitions *definitions);
