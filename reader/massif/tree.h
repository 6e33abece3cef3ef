/* A snapshot's tree. Its root is the allocator, and a node's children are its callers. */
#pragma once

#include "reader/capture.h"

/* The same node in every snapshot: the innermost frames of some stacks. */
struct tree_node {
    uint32_t callee, frame;
};

struct open_node {
    uint32_t node;
    uint64_t callers_due;
    int64_t unexplained_bytes;
};

struct holder {
    uint32_t site;
    int64_t bytes;
};

typedef ARRAY(struct holder) holder_array;

struct tree {
    struct capture *capture;
    struct stream *stream;
    TABLE(struct tree_node) nodes;
    id_array sites; /* by node: the stack that ends with it, plus 1 */
    ARRAY(struct open_node) path;
    holder_array holders;
    int64_t total_bytes;
    size_t walked; /* frames, in making stacks of nodes */
};

void tree_init(struct tree *tree, struct capture *capture, struct stream *stream);
void tree_free(struct tree *tree);

/* Takes the next node, which begins a new tree if the last is whole. A bad one is a fault on the
 * stream. True if the tree is now whole: `holders` then has its sites. */
bool tree_take(struct tree *tree, const char *line, size_t line_number);

/* The site of bytes that no stack is known for. */
uint32_t tree_site_named(struct tree *tree, const char *name);
