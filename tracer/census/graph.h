/* The live blocks, and the paths that have been found to them. For the copy only, which ends if it
 * runs out of memory. */
#pragma once

#include "tracer/census/segment.h"
#include "tracer/system.h"

/* The node of a block that was not recorded. Its size may be more than was asked for. */
#define UNRECORDED_NODE UINT32_MAX

extern struct graph {
    struct census_segment *segment;
    struct census_block *blocks;
    size_t count;
    struct census_path *paths;
    uintptr_t lowest, span; /* of all the blocks together */
} graph;

/* Zeroed pages. */
void *graph_pages(size_t size_bytes);

/* The blocks are the segment's own, or a longer list. */
void graph_open(struct census_segment *segment, size_t block_room, struct census_block *blocks,
                size_t count);

struct census_block *graph_search(uintptr_t address);

/* The block that has the address in it, or NULL. */
static ALWAYS_INLINE struct census_block *graph_find(uintptr_t address) {
    return address - graph.lowest < graph.span ? graph_search(address) : NULL;
}

/* The first block that ends after the address; graph.count if there is none. */
size_t graph_first_after(uintptr_t address);

/* Equal texts have one id. Gives 0 once there is no more room. */
uint32_t graph_text(const char *text);

/* The path that has `step` after step.parent. With no more room, it gives the parent, or for a root
 * a path that stands for all the rest. */
uint32_t graph_path(struct census_path step);

static inline uint32_t graph_step(uint32_t parent, const char *name) {
    return graph_path((struct census_path){.parent = parent, .text = graph_text(name)});
}
