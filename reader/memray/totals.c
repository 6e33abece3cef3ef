#include "reader/memray/totals.h"

#include "model/limits.h"

void memray_tree_init(struct memray_tree *tree, struct capture *capture) {
    array_resize(&tree->nodes, 1);
    tree->peak = capture_metric(capture, METRIC_PEAK, "bytes", false);
    tree->leaks = capture_metric(capture, METRIC_LEAKS, "bytes", false);
}

bool memray_tree_add_node(struct memray_tree *tree, struct memray_definitions *definitions,
                          uint64_t frame_id, uint64_t parent) {
    struct stream *stream = definitions->decoder->stream;
    struct catalog *catalog = &definitions->capture->catalog;
    uint32_t frame;
    if (!memray_frame_by_id(definitions, frame_id, &frame))
        return false;
    if (parent >= tree->nodes.count)
        return stream_invalid(stream, "the file is corrupt: a stack's parent is not defined");
    struct memray_stack_node node = tree->nodes.items[parent];
    bool skipped = node.depth++ < definitions->decoder->header.skipped_frames;
    if (node.depth > LIMIT_STACK_DEPTH || tree->nodes.count > LIMIT_ROWS)
        return stream_invalid(stream, "the stacks are past the limit on depth or number");
    node.on_any_thread = memray_call(catalog, node.on_any_thread, frame, false);
    node.on_main_thread = memray_call(catalog, node.on_main_thread, frame, skipped);
    array_push(&tree->nodes, node);
    return true;
}

bool memray_tree_add_totals(const struct memray_tree *tree,
                            struct memray_definitions *definitions) {
    struct capture *capture = definitions->capture;
    struct stream *stream = definitions->decoder->stream;
    const struct memray_totals *totals = &definitions->decoder->totals;
    uint64_t figures =
        totals->peak_bytes | totals->peak_count | totals->leaked_bytes | totals->leaked_count;
    if (totals->stack_node >= tree->nodes.count || totals->allocator >= ALLOCATORS ||
        figures >= LIMIT_BLOCK_BYTES)
        return stream_invalid(stream, "the file is corrupt: a location's totals are impossible");
    const struct memray_stack_node *node = &tree->nodes.items[totals->stack_node];
    bool on_main = totals->thread == definitions->decoder->header.main_thread;
    struct context context = {.thread = capture_thread(capture, totals->thread),
                              .allocator = totals->allocator};
    uint32_t site;
    if (!memray_site(definitions, on_main ? node->on_main_thread : node->on_any_thread, context,
                     totals->native_node, totals->generation, &site))
        return false;
    return capture_sample(capture, stream, site, tree->peak, (int64_t)totals->peak_bytes,
                          (int64_t)totals->peak_count) &&
           capture_sample(capture, stream, site, tree->leaks, (int64_t)totals->leaked_bytes,
                          (int64_t)totals->leaked_count) &&
           capture_within_limits(capture, stream);
}
