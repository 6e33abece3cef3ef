#include "reader/massif/tree.h"

#include "base/quantity.h"
#include "model/limits.h"
#include "reader/io/scan.h"
#include "reader/symbols/demangle.h"

#include <inttypes.h>

void tree_init(struct tree *tree, struct capture *capture, struct stream *stream) {
    *tree = (struct tree){.capture = capture, .stream = stream};
    array_push(&tree->nodes, (struct tree_node){.callee = TABLE_ABSENT});
}

void tree_free(struct tree *tree) {
    table_free(&tree->nodes);
    array_free(&tree->sites);
    array_free(&tree->path);
    array_free(&tree->holders);
}

/* The bracket that the text's last one closes, if a blank comes before it; or NULL. */
static const char *last_brackets(const char *text, const char *end) {
    if (end == text || end[-1] != ')')
        return NULL;
    size_t depth = 0;
    for (const char *at = end - 1; at > text; at--) {
        depth += (size_t)(*at == ')') - (*at == '(');
        if (depth == 0)
            return at[-1] == ' ' ? at : NULL;
    }
    return NULL;
}

/* Reads `in BINARY` or `FILE:LINE`, up to `end`. */
static bool read_place(struct capture *capture, const char *at, const char *end,
                       struct frame *frame) {
    if (g_str_has_prefix(at, "in ")) {
        frame->module = capture_name(capture, at + 3, (size_t)(end - at) - 3);
        return true;
    }
    const char *colon = memrchr(at, ':', (size_t)(end - at)), *digits = colon ? colon + 1 : end;
    uint64_t line;
    if (!scan_number(&digits, 10, &line) || digits != end)
        return false;
    frame->file = capture_name(capture, at, (size_t)(colon - at));
    frame->line = (int32_t)MIN(line, INT32_MAX);
    return true;
}

static struct frame read_frame(struct capture *capture, const char *text, uint64_t address) {
    struct frame frame = {.kind = FRAME_NATIVE};
    const char *end = text + strlen(text);
    while (end > text && g_ascii_isspace(end[-1]))
        end--;
    const char *open = last_brackets(text, end);
    if (open && read_place(capture, open + 1, end - 1, &frame))
        end = open - 1;
    frame.function =
        end == text || (end - text == 3 && g_str_has_prefix(text, "???"))
            ? names_printf(&capture->catalog.names, "0x%" PRIx64, address)
            : demangle_name(capture, capture_name(capture, text, (size_t)(end - text)));
    return frame;
}

static struct frame named_frame(struct capture *capture, const char *name) {
    return (struct frame){.function = names_intern(&capture->catalog.names, name),
                          .kind = FRAME_NATIVE};
}

static uint32_t site_of(struct tree *tree, uint32_t node) {
    struct capture *capture = tree->capture;
    array_resize(&tree->sites, tree->nodes.count);
    if (!tree->sites.items[node]) {
        struct capture_site site = {.context = capture_context(capture, (struct context){0})};
        for (uint32_t at = node; at; at = tree->nodes.items[at].callee, tree->walked++)
            site.stack =
                stacks_push(&capture->catalog.stacks, site.stack, tree->nodes.items[at].frame);
        tree->sites.items[node] = capture_site(capture, site) + 1;
    }
    if (tree->walked > LIMIT_ROWS)
        stream_invalid(tree->stream, "its stacks have more than the limit of %s frames together",
                       quantity_count(LIMIT_ROWS).text);
    return tree->sites.items[node] - 1;
}

static uint32_t node_of(struct tree *tree, uint32_t callee, struct frame frame) {
    struct tree_node node = {callee, catalog_frame(&tree->capture->catalog, frame)};
    return table_intern(&tree->nodes, &node);
}

uint32_t tree_site_named(struct tree *tree, const char *name) {
    return site_of(tree, node_of(tree, 0, named_frame(tree->capture, name)));
}

/* After its bytes, a caller has `ADDRESS: FRAME`, or `in 3 places, all below massif's threshold`.
 */
static bool read_caller(struct tree *tree, const char *at, struct open_node *caller) {
    struct frame frame;
    uint64_t address;
    if (scan_word(&at, "in "))
        frame = named_frame(tree->capture, FUNCTION_BELOW_THRESHOLD);
    else if (scan_number(&at, 16, &address) && scan_word(&at, ":"))
        frame = read_frame(tree->capture, scan_blanks(at), address);
    else
        return false;
    caller->node = node_of(tree, array_last(&tree->path).node, frame);
    return true;
}

bool tree_take(struct tree *tree, const char *line, size_t line_number) {
    struct open_node node = {0};
    uint64_t bytes;
    if (!scan_word(&line, "n") || !scan_number(&line, 10, &node.callers_due) ||
        !scan_word(&line, ":") || !scan_number(&line, 10, &bytes) || bytes > LIMIT_BLOCK_BYTES ||
        (tree->path.count && !read_caller(tree, line, &node)))
        return stream_invalid(tree->stream, "line %zu is not the node of a tree that is due there",
                              line_number);
    node.unexplained_bytes = (int64_t)bytes;
    if (tree->path.count) {
        struct open_node *callee = &array_last(&tree->path);
        callee->callers_due--;
        callee->unexplained_bytes -= (int64_t)bytes;
        if (callee->unexplained_bytes < 0)
            return stream_invalid(tree->stream,
                                  "in line %zu, a node's children have more bytes than it has",
                                  line_number);
    } else {
        tree->holders.count = 0;
        tree->total_bytes = (int64_t)bytes;
    }
    if (!capture_depth_allowed(tree->stream, tree->path.count))
        return false;
    array_push(&tree->path, node);
    while (tree->path.count && !array_last(&tree->path).callers_due && !tree->stream->fault) {
        node = tree->path.items[--tree->path.count];
        if (node.unexplained_bytes)
            array_push(&tree->holders,
                       (struct holder){site_of(tree, node.node), node.unexplained_bytes});
    }
    return !tree->path.count && !tree->stream->fault;
}
