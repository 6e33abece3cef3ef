#include "reader/pprof/locations.h"

#include "base/quantity.h"
#include "model/limits.h"
#include "reader/symbols/demangle.h"

#include <inttypes.h>

struct function {
    struct frame frame;
    bool dropped;
};

struct builder {
    struct pprof_tables *tables;
    struct catalog *catalog;
    pprof_ids mapping_ids, function_ids;
    id_array modules;
    ARRAY(struct function) functions;
    GRegex *drop, *keep;
    bool found_go_library;
};

static void define_id(struct stream *stream, pprof_ids *ids, uint64_t id, const char *what) {
    size_t known = ids->count;
    if (id == 0 || table_intern(ids, &id) != known)
        stream_invalid(stream, "%s %" PRIu64 " is defined twice or has no id", what, id);
}

/* Most writers count ids from 1, which needs no hashing. */
static uint32_t find_id(pprof_ids *ids, uint64_t id) {
    return id - 1 < ids->count && ids->items[id - 1] == id ? (uint32_t)id - 1
                                                           : table_find(ids, &id);
}

/* Matching is given a limit, because the pattern comes from the untrusted file. */
static GRegex *compile(struct pprof_tables *tables, enum pprof_field_number field) {
    const char *text = pprof_text(tables, tables->numbers[field]);
    g_autofree char *whole = g_strdup_printf("(*LIMIT_MATCH=20000)^(?:%s)$", text);
    GRegex *regex = *text ? g_regex_new(whole, 0, 0, NULL) : NULL;
    if (*text && !regex)
        facts_add(&tables->capture->facts, FACT_WARNING,
                  "its pattern for frames to drop or keep is not valid, and is ignored");
    return regex;
}

static bool is_dropped(const struct builder *builder, const char *function) {
    if (!builder->drop)
        return false;
    function += *function == '.';
    const char *end = strchr(function, '(');
    while (end && (g_str_has_prefix(end, "(anonymous namespace)") ||
                   (end - function >= 8 && g_str_has_prefix(end - 8, "operator()"))))
        end = strchr(end + 1, '(');
    g_autofree char *bare =
        end ? g_strndup(function, (size_t)(end - function)) : g_strdup(function);
    return g_regex_match(builder->drop, bare, 0, NULL) &&
           !(builder->keep && g_regex_match(builder->keep, bare, 0, NULL));
}

/* ddtrace roots a stack that is too deep in "<38 frames omitted>": a function for every count. */
static bool is_omission(const char *function) {
    const char *rest = *function == '<' ? function + 1 + strspn(function + 1, "0123456789") : "";
    return g_str_equal(rest, " frames omitted>") || g_str_equal(rest, " frame omitted>");
}

/* Finds the folder of Go's standard library from the path of its runtime. */
static void find_go_library(struct builder *builder, const char *function, const char *file) {
    const char *runtime = strstr(file, "/src/runtime/");
    if (builder->found_go_library || !runtime || !g_str_has_prefix(function, "runtime"))
        return;
    builder->found_go_library = true;
    facts_add(&builder->tables->capture->facts, FACT_STDLIB, "%.*s/src", (int)(runtime - file),
              file);
}

static void add_function(struct builder *builder, const Pprof__Function *message) {
    struct pprof_tables *tables = builder->tables;
    struct names *names = &builder->catalog->names;
    struct frame frame = {.function = pprof_name(tables, message->name),
                          .file = pprof_name(tables, message->file)};
    if (!frame.function)
        frame.function = pprof_name(tables, message->system_name);
    frame.function = demangle_name(tables->capture, frame.function);
    const char *name = names_text(names, frame.function), *file = names_text(names, frame.file);
    tables->capture->text_bytes += strlen(name) + strlen(file); /* any number may share them */
    frame.kind = frame_kind_of_path(file);
    if (is_omission(name))
        frame.function = names_intern(names, "<frames omitted>");
    find_go_library(builder, name, file);
    define_id(tables->stream, &builder->function_ids, message->id, "function");
    array_push(&builder->functions, (struct function){frame, is_dropped(builder, name)});
}

static void add_frame(struct builder *builder, struct pprof_locations *locations,
                      struct function function, const Pprof__Location *location) {
    struct frame frame = function.frame;
    uint32_t mapping = find_id(&builder->mapping_ids, location->mapping_id);
    if (mapping != TABLE_ABSENT && frame.kind != FRAME_PYTHON)
        frame.module = builder->modules.items[mapping];
    if (location->address && frame.kind == FRAME_OTHER)
        frame.kind = FRAME_NATIVE;
    if (!frame.function && location->address)
        frame.function = names_printf(&builder->catalog->names, "0x%" PRIx64, location->address);
    else if (!frame.function)
        frame.function = names_intern(&builder->catalog->names, "<unknown>");
    array_push(&locations->frames, catalog_frame(builder->catalog, frame));
    array_push(&locations->dropped, function.dropped);
}

static void add_location(struct builder *builder, struct pprof_locations *locations,
                         const Pprof__Location *location) {
    struct stream *stream = builder->tables->stream;
    define_id(stream, &locations->ids, location->id, "location");
    if (location->n_line > LIMIT_INLINED_FRAMES)
        stream_invalid(stream, "a location has more than the limit of %s",
                       quantity_counted(LIMIT_INLINED_FRAMES, "frame").text);
    if (location->n_line == 0)
        add_frame(builder, locations, (struct function){0}, location);
    for (size_t i = location->n_line; i-- > 0 && !stream->fault;) {
        const Pprof__Line *line = location->line[i];
        uint32_t index = find_id(&builder->function_ids, line->function_id);
        if (index == TABLE_ABSENT) {
            stream_invalid(stream, "function %" PRIu64 " is used but not defined",
                           line->function_id);
            break;
        }
        struct function function = builder->functions.items[index];
        function.frame.line = (int32_t)CLAMP(line->line, 0, INT32_MAX);
        function.frame.flags = i + 1 < location->n_line ? FRAME_INLINED : 0;
        add_frame(builder, locations, function, location);
    }
    array_push(&locations->starts, (uint32_t)locations->frames.count);
}

/* Identifies the process, as the format has no pid: by the program's build id and address, and by
 * the vDSO's address, which is random even for a program that is always loaded at the same one. */
static void add_mappings(struct builder *builder) {
    struct pprof_tables *tables = builder->tables;
    g_autoptr(GString) space = g_string_new(NULL);
    uint64_t vdso = 0;
    const Pprof__Mapping *mapping;
    for (size_t i = 0; (mapping = pprof_message(tables, PPROF_MAPPING, i)); i++) {
        define_id(tables->stream, &builder->mapping_ids, mapping->id, "mapping");
        array_push(&builder->modules, pprof_name(tables, mapping->file));
        const char *file = pprof_text(tables, mapping->file);
        if (i == 0 && *file)
            facts_add(&tables->capture->facts, FACT_COMMAND, "%s", file);
        if (i == 0 && (mapping->start || mapping->build_id))
            g_string_printf(space, "%s at 0x%" PRIx64,
                            mapping->build_id ? pprof_text(tables, mapping->build_id) : "program",
                            mapping->start);
        if (g_str_equal(file, "[vdso]"))
            vdso = mapping->start;
    }
    if (space->len && vdso)
        g_string_append_printf(space, ", vDSO at 0x%" PRIx64, vdso);
    if (space->len)
        facts_add(&tables->capture->facts, FACT_ADDRESS_SPACE, "%s", space->str);
}

void pprof_locations_build(struct pprof_locations *locations, struct pprof_tables *tables) {
    struct capture *capture = tables->capture;
    struct builder builder = {.tables = tables,
                              .catalog = &capture->catalog,
                              .drop = compile(tables, PPROF_DROP_FRAMES),
                              .keep = compile(tables, PPROF_KEEP_FRAMES)};
    *locations = (struct pprof_locations){.tables = tables};
    array_push(&locations->starts, 0);
    add_mappings(&builder);
    const void *message;
    for (size_t i = 0; capture_within_limits(capture, tables->stream) &&
                       (message = pprof_message(tables, PPROF_FUNCTION, i));
         i++)
        add_function(&builder, message);
    for (size_t i = 0; capture_within_limits(capture, tables->stream) &&
                       (message = pprof_message(tables, PPROF_LOCATION, i));
         i++)
        add_location(&builder, locations, message);
    table_free(&builder.mapping_ids);
    table_free(&builder.function_ids);
    array_free(&builder.modules);
    array_free(&builder.functions);
    g_clear_pointer(&builder.drop, g_regex_unref);
    g_clear_pointer(&builder.keep, g_regex_unref);
}

void pprof_locations_free(struct pprof_locations *locations) {
    table_free(&locations->ids);
    array_free(&locations->starts);
    array_free(&locations->frames);
    array_free(&locations->dropped);
    array_free(&locations->path);
}

static bool enter(struct pprof_locations *locations, struct pprof_step *step) {
    struct pprof_tables *tables = locations->tables;
    uint32_t index = find_id(&locations->ids, step->location_id);
    if (index == TABLE_ABSENT)
        return stream_invalid(tables->stream, "location %" PRIu64 " is used but not defined",
                              step->location_id);
    for (uint32_t i = locations->starts.items[index]; i < locations->starts.items[index + 1]; i++) {
        step->cut |= step->past_root && locations->dropped.items[i];
        step->past_root |= !locations->dropped.items[i];
        step->depth++;
        if (!step->cut)
            step->stack = stacks_push(&tables->capture->catalog.stacks, step->stack,
                                      locations->frames.items[i]);
    }
    return capture_depth_allowed(tables->stream, step->depth);
}

uint32_t pprof_locations_stack(struct pprof_locations *locations, const Pprof__Sample *sample) {
    size_t count = sample->n_location_id, shared = 0;
    while (shared < MIN(count, locations->path.count) &&
           locations->path.items[shared].location_id == sample->location_id[count - 1 - shared])
        shared++;
    locations->path.count = shared;
    struct pprof_step step = shared ? array_last(&locations->path) : (struct pprof_step){0};
    for (size_t i = count - shared; i-- > 0;) {
        step.location_id = sample->location_id[i];
        if (!enter(locations, &step))
            break;
        array_push(&locations->path, step);
    }
    return step.stack;
}
