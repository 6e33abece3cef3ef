#include "reader/tracer/nodes.h"

#include "base/quantity.h"
#include "model/limits.h"

#include <inttypes.h>

/* Images take the upper half of the address space, where no program's own code can be. */
enum { OFFSET_BITS = 38 };
#define FIRST_BIAS (UINT64_C(1) << 63)

_Static_assert(LIMIT_ROWS <= UINT64_C(1) << (63 - OFFSET_BITS), "every image needs a range");

void tracer_nodes_free(struct tracer_nodes *nodes) {
    array_free(&nodes->codes);
    array_free(&nodes->depths);
}

void tracer_nodes_begin_program(struct tracer_nodes *nodes) {
    nodes->earlier_nodes = nodes->capture->native.nodes.count - 1;
    nodes->earlier_images = nodes->capture->native.images.count;
    nodes->codes.count = 0;
}

static bool undefined(const struct tracer_nodes *nodes, const char *what, uint64_t number) {
    stream_invalid(nodes->stream, "the file is corrupt: %s %" PRIu64 " is not defined", what,
                   number);
    return false;
}

static bool find_node(const struct tracer_nodes *nodes, uint64_t number, uint32_t *node) {
    if (number >= nodes->capture->native.nodes.count - nodes->earlier_nodes)
        return undefined(nodes, "stack node", number);
    *node = number ? (uint32_t)(number + nodes->earlier_nodes) : 0;
    return true;
}

bool tracer_nodes_stack(const struct tracer_nodes *nodes, uint64_t number, uint32_t *stack) {
    struct native *native = &nodes->capture->native;
    struct native_stack key = {.generation = native_generation(native)};
    if (!find_node(nodes, number, &key.node))
        return false;
    *stack = key.node ? table_intern(&native->stacks, &key) : 0;
    return true;
}

static void define_image(struct tracer_nodes *nodes, struct trace_text path, struct trace_text id) {
    struct native *native = &nodes->capture->native;
    g_autofree char *text = g_strndup(path.bytes, path.size);
    native_add_image(native, text, FIRST_BIAS | (uint64_t)native->images.count << OFFSET_BITS);
    array_last(&native->images).build_id = id.size ? g_bytes_new(id.bytes, id.size) : NULL;
    nodes->capture->text_bytes += path.size + id.size;
}

static bool define_segment(struct tracer_nodes *nodes, uint64_t offset, uint64_t size) {
    if (nodes->capture->native.images.count == nodes->earlier_images)
        return stream_invalid(nodes->stream, "the file is corrupt: a segment has no image");
    /* No node can be in one that lies beyond the image's range. */
    if (!(offset >> OFFSET_BITS))
        native_add_segment(&nodes->capture->native, offset,
                           MIN(size, (UINT64_C(1) << OFFSET_BITS) - offset));
    return true;
}

static void define_code(struct tracer_nodes *nodes, const struct trace_record *record) {
    struct trace_text name = record->texts[0], file = record->texts[1];
    if (!name.size)
        name = (struct trace_text){"(anonymous)", strlen("(anonymous)")};
    struct frame frame = {.function = capture_name(nodes->capture, name.bytes, name.size),
                          .file = capture_name(nodes->capture, file.bytes, file.size),
                          .line = (int32_t)MIN(record->numbers[0], INT32_MAX),
                          .kind = record->tag == TRACE_PYTHON_CODE ? FRAME_PYTHON : FRAME_OTHER};
    array_push(&nodes->codes, frame);
    nodes->capture->text_bytes += sizeof frame;
}

static uint32_t named_frame(struct capture *capture, const char *function, const char *module) {
    struct names *names = &capture->catalog.names;
    return catalog_frame(&capture->catalog,
                         (struct frame){.function = names_intern(names, function),
                                        .module = names_intern(names, module),
                                        .kind = FRAME_NATIVE});
}

static bool place_node(struct tracer_nodes *nodes, uint64_t number, uint64_t offset,
                       struct native_node *node) {
    const struct native *native = &nodes->capture->native;
    if (number > native->images.count - nodes->earlier_images)
        return undefined(nodes, "image", number);
    const struct native_image *image =
        number ? &native->images.items[nodes->earlier_images + number - 1] : NULL;
    if (image && g_str_equal(image->path, TRACE_VDSO)) /* it has no file to take names from */
        node->frame = named_frame(nodes->capture, TRACE_VDSO, TRACE_VDSO);
    else if (image && !(offset >> OFFSET_BITS))
        node->address = image->bias + offset;
    else
        node->address = offset & ~FIRST_BIAS;
    return true;
}

static bool name_node(struct tracer_nodes *nodes, uint64_t code, uint64_t line,
                      struct native_node *node) {
    if (code > nodes->codes.count)
        return undefined(nodes, "code", code);
    if (!code) {
        node->frame = named_frame(nodes->capture, "(unregistered code)", "");
        return true;
    }
    struct frame frame = nodes->codes.items[code - 1];
    frame.line = line ? (int32_t)MIN(line, INT32_MAX) : frame.line;
    node->frame = catalog_frame(&nodes->capture->catalog, frame);
    return true;
}

static bool define_node(struct tracer_nodes *nodes, const struct trace_record *record) {
    const uint64_t *numbers = record->numbers;
    struct native_node node = {0};
    if (!find_node(nodes, numbers[0], &node.parent))
        return false;
    if (record->tag == TRACE_CUT_NODE)
        node.frame = named_frame(nodes->capture, "(frames left out)", "");
    else if (!place_node(nodes, numbers[1], numbers[2], &node))
        return false;
    if (record->tag == TRACE_CODE_NODE && !name_node(nodes, numbers[3], numbers[4], &node))
        return false;
    array_push(&nodes->capture->native.nodes, node);
    array_resize(&nodes->depths, nodes->capture->native.nodes.count);
    array_last(&nodes->depths) = nodes->depths.items[node.parent] + 1;
    return array_last(&nodes->depths) <= LIMIT_STACK_DEPTH ||
           stream_invalid(nodes->stream, "a stack is deeper than the limit of %s frames",
                          quantity_count(LIMIT_STACK_DEPTH).text);
}

bool tracer_nodes_define(struct tracer_nodes *nodes, const struct trace_record *record) {
    bool good = true;
    if (record->tag == TRACE_IMAGE)
        define_image(nodes, record->texts[0], record->texts[1]);
    else if (record->tag == TRACE_SEGMENT)
        good = define_segment(nodes, record->numbers[0], record->numbers[1]);
    else if (record->tag == TRACE_CODE || record->tag == TRACE_PYTHON_CODE)
        define_code(nodes, record);
    else
        good = define_node(nodes, record);
    return good && capture_within_limits(nodes->capture, nodes->stream);
}
