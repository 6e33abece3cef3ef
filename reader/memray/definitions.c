#include "reader/memray/definitions.h"

#include "model/limits.h"

#include <inttypes.h>

void memray_definitions_free(struct memray_definitions *definitions) {
    table_free(&definitions->frame_ids);
    table_free(&definitions->code_ids);
    table_free(&definitions->site_keys);
    array_free(&definitions->sites);
    array_free(&definitions->frames);
    array_free(&definitions->codes);
    array_free(&definitions->spans);
}

static bool corrupt(struct memray_definitions *definitions, const char *what, uint64_t id,
                    const char *fault) {
    return stream_invalid(definitions->decoder->stream, "the file is corrupt: %s %" PRIu64 " %s",
                          what, id, fault);
}

static uint32_t name_of(struct memray_definitions *definitions, const GString *text) {
    return capture_name(definitions->capture, text->str, text->len);
}

static uint32_t python_frame(struct memray_definitions *definitions, uint32_t function,
                             uint32_t file, int32_t line, bool is_entry) {
    bool continued = definitions->decoder->header.native && !is_entry;
    return catalog_frame(&definitions->capture->catalog,
                         (struct frame){.function = function,
                                        .file = file,
                                        .line = line,
                                        .kind = FRAME_PYTHON,
                                        .flags = continued ? FRAME_CONTINUED : 0});
}

static bool define_frame(struct memray_definitions *definitions, uint64_t id, uint32_t frame) {
    if (table_intern(&definitions->frame_ids, &id) < definitions->frames.count)
        return corrupt(definitions, "frame", id, "is defined twice");
    array_push(&definitions->frames, frame);
    return definitions->frames.count <= LIMIT_ROWS ||
           corrupt(definitions, "frame", id, "is past the limit on frames");
}

static bool define_code(struct memray_definitions *definitions,
                        const struct memray_record *record) {
    const struct memray_decoder *decoder = definitions->decoder;
    if (table_intern(&definitions->code_ids, &record->id) < definitions->codes.count)
        return corrupt(definitions, "code object", record->id, "is defined twice");
    struct memray_code code = {.function = name_of(definitions, decoder->name),
                               .file = name_of(definitions, decoder->file),
                               .first_span = definitions->spans.count};
    line_spans_expand(decoder->header.python_version, (int32_t)record->line,
                      (const uint8_t *)decoder->line_table->str, decoder->line_table->len,
                      &definitions->spans);
    code.span_count = definitions->spans.count - code.first_span;
    array_push(&definitions->codes, code);
    definitions->capture->text_bytes += sizeof code + code.span_count * sizeof(struct line_span);
    return true;
}

static bool define_native(struct memray_definitions *definitions,
                          const struct memray_record *record) {
    struct native *native = &definitions->capture->native;
    switch (record->type) {
    case MEMRAY_NATIVE_NODE:
        if (record->node >= native->nodes.count)
            return corrupt(definitions, "native frame", record->node, "is not defined");
        array_push(&native->nodes, (struct native_node){.address = record->address,
                                                        .parent = (uint32_t)record->node});
        break;
    case MEMRAY_MAP_START:
        native_begin_generation(native);
        break;
    case MEMRAY_IMAGE:
        native_add_image(native, definitions->decoder->file->str, record->address);
        definitions->capture->text_bytes += definitions->decoder->file->len;
        break;
    default:
        native_add_segment(native, record->address, record->size);
    }
    return true;
}

static bool define(struct memray_definitions *definitions, const struct memray_record *record) {
    const struct memray_decoder *decoder = definitions->decoder;
    uint32_t frame;
    switch (record->type) {
    case MEMRAY_FRAME:
        frame = python_frame(definitions, name_of(definitions, decoder->name),
                             name_of(definitions, decoder->file), (int32_t)record->line,
                             record->is_entry);
        return define_frame(definitions, record->id, frame);
    case MEMRAY_CODE_FRAME:
        return memray_frame_in_code(definitions, record->code, record->offset, record->is_entry,
                                    &frame) &&
               define_frame(definitions, record->id, frame);
    case MEMRAY_CODE:
        return define_code(definitions, record);
    default:
        return define_native(definitions, record);
    }
}

bool memray_define(struct memray_definitions *definitions, const struct memray_record *record) {
    return define(definitions, record) &&
           capture_within_limits(definitions->capture, definitions->decoder->stream);
}

bool memray_frame_by_id(struct memray_definitions *definitions, uint64_t id, uint32_t *frame) {
    uint32_t index = table_find(&definitions->frame_ids, &id);
    *frame = index == TABLE_ABSENT ? FRAME_NONE : definitions->frames.items[index];
    return *frame != FRAME_NONE || corrupt(definitions, "frame", id, "is not defined");
}

bool memray_frame_in_code(struct memray_definitions *definitions, uint64_t code, int64_t offset,
                          bool is_entry, uint32_t *frame) {
    *frame = FRAME_NONE;
    uint32_t index = table_find(&definitions->code_ids, &code);
    if (index == TABLE_ABSENT)
        return corrupt(definitions, "code object", code, "is not defined");
    const struct memray_code *found = &definitions->codes.items[index];
    int32_t line =
        line_spans_find(definitions->spans.items + found->first_span, found->span_count, offset);
    *frame = python_frame(definitions, found->function, found->file, line, is_entry);
    return true;
}

bool memray_site(struct memray_definitions *definitions, struct memray_level level,
                 struct context context, uint64_t node, uint64_t generation, uint32_t *site) {
    struct capture *capture = definitions->capture;
    *site = 0;
    if (node >= capture->native.nodes.count)
        return corrupt(definitions, "native frame", node, "is not defined");
    if (generation > native_generation(&capture->native))
        return corrupt(definitions, "image list", generation, "is not defined");
    const struct native_stack native = {(uint32_t)node, (uint32_t)generation, level.outer_loops};
    struct capture_site key = {.stack = level.stack, .context = capture_context(capture, context)};
    key.native = node ? table_intern(&capture->native.stacks, &native) : 0;
    uint32_t index = table_intern(&definitions->site_keys, &key);
    if (index == definitions->sites.count) {
        array_push(&definitions->sites, (uint32_t)capture->sites.count);
        array_push(&capture->sites, key);
    }
    *site = definitions->sites.items[index];
    return *site < LIMIT_ROWS || capture_within_limits(capture, definitions->decoder->stream);
}

struct memray_level memray_call(struct catalog *catalog, struct memray_level caller, uint32_t frame,
                                bool skipped) {
    if (skipped)
        caller.outer_loops += !(catalog->frames.items[frame].flags & FRAME_CONTINUED);
    else
        caller.stack = stacks_push(&catalog->stacks, caller.stack, frame);
    return caller;
}
