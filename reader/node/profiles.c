#include "reader/node/profiles.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/limits.h"

#include <inttypes.h>
#include <math.h>

#define NS_PER_US 1000
#define SNAPSHOT_INTERVAL_NS (10 * NS_PER_MS)
#define NO_NODE UINT32_MAX

/* JavaScript has one kind of number, which holds whole ones exactly up to this. */
#define LARGEST_NUMBER 0x1p53

static int64_t number_of(const struct node_reader *reader, const json_t *value, const char *what) {
    double number = json_number_value(value);
    if (json_is_number(value) && fabs(number) <= LARGEST_NUMBER)
        return llround(number);
    return stream_invalid(reader->stream, "%s is missing, or is not a number in range", what);
}

static int64_t size_in(const struct node_reader *reader, const json_t *node, const char *key) {
    int64_t size = number_of(reader, json_object_get(node, key), key);
    return size >= 0 ? size : stream_invalid(reader->stream, "%s is negative", key);
}

/* NULL if there is none, which jansson takes for an empty one. */
static const json_t *array_in(const struct node_reader *reader, const json_t *object,
                              const char *key) {
    const json_t *array = json_object_get(object, key);
    if (array && !json_is_array(array))
        stream_invalid(reader->stream, "%s is not a list", key);
    return array;
}

static const char *text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* The node's stack, given its parent's. The root is no frame. */
static uint32_t stack_of(const struct node_reader *reader, const json_t *node, uint32_t parent) {
    struct capture *capture = reader->capture;
    const json_t *call = json_object_get(node, "callFrame");
    if (!json_is_object(call))
        stream_invalid(reader->stream, "a node has no callFrame");
    const char *function = text_in(call, "functionName"), *url = text_in(call, "url");
    if (parent == STACK_EMPTY && g_str_equal(function, "(root)"))
        return STACK_EMPTY;
    function = *function ? function : "(anonymous)";
    g_autofree char *path = g_filename_from_uri(url, NULL, NULL);
    const char *file = path ? path : url;
    /* Lines count from 0. What is built into V8 has -1, and so has a script that it has collected.
     */
    const json_t *from_0 = json_object_get(call, "lineNumber");
    int32_t line =
        json_is_number(from_0) ? (int32_t)CLAMP(json_number_value(from_0) + 1, 0, INT32_MAX) : 0;
    const char *script = text_in(call, "scriptId");
    bool is_script = line || *file || (*script && !g_str_equal(script, "0"));
    struct frame frame = {.function = capture_name(capture, function, strlen(function)),
                          .file = capture_name(capture, file, strlen(file)),
                          .line = line,
                          .kind = is_script ? FRAME_OTHER : FRAME_NATIVE};
    uint32_t stack =
        stacks_push(&capture->catalog.stacks, parent, catalog_frame(&capture->catalog, frame));
    if (reader->out)
        text_print_line(reader->out, "NODE stack=%u parent=%u line=%d function=%s file=%s", stack,
                        parent, frame.line, function, file);
    return stack;
}

static uint32_t site_of(struct capture *capture, uint32_t stack) {
    return capture_site(capture, (struct capture_site){stack, .context = capture_context(
                                                                  capture, (struct context){0})});
}

static bool goes_on(const struct node_reader *reader) {
    return capture_within_limits(reader->capture, reader->stream) && !reader->stream->fault;
}

struct pending {
    const json_t *node;
    uint32_t parent;
};

void node_read_heap(const struct node_reader *reader, const json_t *profile) {
    struct capture *capture = reader->capture;
    uint16_t metric = capture_metric(capture, METRIC_GO_IN_USE, "bytes", false);
    facts_add_int(&capture->facts, FACT_UNCOUNTED, 1); /* V8 does not say how many objects */
    ARRAY(struct pending) pending = {0};
    array_push(&pending, (struct pending){json_object_get(profile, "head"), STACK_EMPTY});
    for (size_t at = 0; at < pending.count && goes_on(reader); at++) {
        const json_t *node = pending.items[at].node, *children = array_in(reader, node, "children");
        uint32_t stack = stack_of(reader, node, pending.items[at].parent);
        int64_t bytes = size_in(reader, node, "selfSize");
        if (bytes)
            capture_sample(capture, reader->stream, site_of(capture, stack), metric, bytes, 0);
        if (bytes && reader->out)
            fprintf(reader->out, "SAMPLE stack=%u bytes=%" PRId64 "\n", stack, bytes);
        for (size_t i = 0; i < json_array_size(children); i++)
            array_push(&pending, (struct pending){json_array_get(children, i), stack});
    }
    array_free(&pending);
}

struct cpu_node {
    uint32_t parent, stack, depth; /* the depth is 0 until the stack is known */
};

struct cpu_tree {
    const struct node_reader *reader;
    const json_t *list;
    TABLE(int64_t) ids; /* in the order of the list */
    struct cpu_node *nodes;
};

static uint32_t find_node(struct cpu_tree *tree, const json_t *value) {
    int64_t id = number_of(tree->reader, value, "a node's id");
    uint32_t index = table_find(&tree->ids, &id);
    if (index == TABLE_ABSENT)
        stream_invalid(tree->reader->stream, "node %" PRId64 " is used but not defined", id);
    return index;
}

static void set_parent(struct cpu_tree *tree, uint32_t child, uint32_t parent) {
    if (child == NO_NODE || parent == NO_NODE)
        return;
    if (tree->nodes[child].parent != NO_NODE && tree->nodes[child].parent != parent)
        stream_invalid(tree->reader->stream, "node %" PRId64 " has two parents",
                       tree->ids.items[child]);
    tree->nodes[child].parent = parent;
}

/* Node lists each node's children; profiles that were cut from a trace name its parent. */
static void link_nodes(struct cpu_tree *tree) {
    const struct node_reader *reader = tree->reader;
    for (uint32_t i = 0; i < json_array_size(tree->list) && !reader->stream->fault; i++) {
        int64_t id =
            number_of(reader, json_object_get(json_array_get(tree->list, i), "id"), "a node's id");
        tree->nodes[i].parent = NO_NODE;
        if (table_intern(&tree->ids, &id) != i)
            stream_invalid(reader->stream, "node %" PRId64 " is defined twice", id);
    }
    for (uint32_t i = 0; i < tree->ids.count && !reader->stream->fault; i++) {
        const json_t *node = json_array_get(tree->list, i);
        const json_t *children = array_in(reader, node, "children");
        for (size_t child = 0; child < json_array_size(children); child++)
            set_parent(tree, find_node(tree, json_array_get(children, child)), i);
        if (json_is_number(json_object_get(node, "parent")))
            set_parent(tree, i, find_node(tree, json_object_get(node, "parent")));
    }
}

static void find_stacks(struct cpu_tree *tree) {
    const struct node_reader *reader = tree->reader;
    struct cpu_node *nodes = tree->nodes;
    id_array path = {0};
    for (uint32_t i = 0; i < tree->ids.count && goes_on(reader); i++) {
        uint32_t at = i;
        for (; at != NO_NODE && !nodes[at].depth && path.count <= tree->ids.count;
             at = nodes[at].parent)
            array_push(&path, at);
        if (path.count > tree->ids.count) {
            stream_invalid(reader->stream, "node %" PRId64 " is its own ancestor",
                           tree->ids.items[array_last(&path)]);
            break;
        }
        struct cpu_node above = at == NO_NODE ? (struct cpu_node){0} : nodes[at];
        while (path.count && capture_depth_allowed(reader->stream, above.depth)) {
            at = path.items[--path.count];
            nodes[at].stack = stack_of(reader, json_array_get(tree->list, at), above.stack);
            nodes[at].depth = above.depth + 1;
            above = nodes[at];
        }
    }
    array_free(&path);
}

static int64_t time_of(const struct node_reader *reader, int64_t microseconds) {
    if (magnitude(microseconds) > LIMIT_TIME_NS / NS_PER_US)
        return stream_invalid(reader->stream, "a time is out of range");
    return MAX(microseconds, 0) * NS_PER_US;
}

/* A sample lasts until the next. V8 may write two out of order; the clock does not go back. */
static void add_samples(struct cpu_tree *tree, const json_t *samples, const json_t *deltas) {
    const struct node_reader *reader = tree->reader;
    struct capture *capture = reader->capture;
    size_t count = json_array_size(samples);
    if (deltas && json_array_size(deltas) != count)
        stream_invalid(reader->stream, "it has %zu samples, but %zu timeDeltas", count,
                       json_array_size(deltas));
    uint16_t hits = capture_metric(capture, METRIC_SAMPLES, "count", deltas);
    uint16_t time = deltas ? capture_metric(capture, "wall-time", "nanoseconds", true) : 0;
    int64_t clock_us =
        deltas && count ? number_of(reader, json_array_get(deltas, 0), "a time delta") : 0;
    int64_t now_ns = time_of(reader, clock_us), snapshot_ns = 0;
    for (size_t i = 0; i < count && goes_on(reader); i++) {
        uint32_t node = find_node(tree, json_array_get(samples, i));
        if (node == NO_NODE)
            break;
        uint32_t site = site_of(capture, tree->nodes[node].stack);
        if (reader->out)
            fprintf(reader->out, "SAMPLE stack=%u us=%" PRId64 "\n", tree->nodes[node].stack,
                    clock_us);
        if (now_ns - snapshot_ns >= SNAPSHOT_INTERVAL_NS) {
            snapshot_ns = now_ns;
            capture_emit(capture, (struct event){.kind = EVENT_SNAPSHOT, .time_ns = now_ns});
        }
        capture_sample(capture, reader->stream, site, hits, 1, 1);
        if (!deltas)
            continue;
        if (i + 1 < count)
            clock_us += number_of(reader, json_array_get(deltas, i + 1), "a time delta");
        int64_t next_ns = i + 1 < count ? time_of(reader, clock_us) : capture->duration_ns;
        capture_sample(capture, reader->stream, site, time, MAX(next_ns - now_ns, 0), 1);
        now_ns = MAX(now_ns, next_ns);
    }
    capture->duration_ns = MAX(capture->duration_ns, now_ns);
}

/* The list of samples is optional: without it, each node has a count of its own. */
static void add_hit_counts(struct cpu_tree *tree) {
    const struct node_reader *reader = tree->reader;
    uint16_t metric = capture_metric(reader->capture, METRIC_SAMPLES, "count", false);
    for (size_t i = 0; i < tree->ids.count && goes_on(reader); i++) {
        const json_t *node = json_array_get(tree->list, i);
        int64_t hits = json_object_get(node, "hitCount") ? size_in(reader, node, "hitCount") : 0;
        if (hits)
            capture_sample(reader->capture, reader->stream,
                           site_of(reader->capture, tree->nodes[i].stack), metric, hits, hits);
    }
}

void node_read_cpu(const struct node_reader *reader, const json_t *profile) {
    struct cpu_tree tree = {.reader = reader, .list = array_in(reader, profile, "nodes")};
    tree.nodes = memory_new(struct cpu_node, json_array_size(tree.list));
    int64_t start_us = number_of(reader, json_object_get(profile, "startTime"), "startTime");
    int64_t end_us = number_of(reader, json_object_get(profile, "endTime"), "endTime");
    reader->capture->duration_ns = time_of(reader, end_us - start_us);
    link_nodes(&tree);
    find_stacks(&tree);
    const json_t *samples = array_in(reader, profile, "samples");
    if (json_array_size(samples))
        add_samples(&tree, samples, array_in(reader, profile, "timeDeltas"));
    else
        add_hit_counts(&tree);
    table_free(&tree.ids);
    g_free(tree.nodes);
}
