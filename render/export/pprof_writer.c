#include "render/export/pprof_writer.h"

#include "model/census.h"

enum { CHUNK_BYTES = 1 << 16, GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };

void pprof_writer_open(struct pprof_writer *writer, const struct catalog *catalog,
                       const char *program, FILE *out) {
    *writer = (struct pprof_writer){.out = out, .catalog = catalog};
    if (deflateInit2(&writer->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
    names_init(&writer->strings);
    array_push(&writer->mappings, pprof_writer_string(writer, program));
}

uint32_t pprof_writer_string(struct pprof_writer *writer, const char *text) {
    return names_intern(&writer->strings, text);
}

uint32_t pprof_writer_location(struct pprof_writer *writer, uint32_t frame) {
    const struct catalog *catalog = writer->catalog;
    if (frame >= writer->by_frame.count)
        array_resize(&writer->by_frame, catalog->frames.count);
    if (writer->by_frame.items[frame])
        return writer->by_frame.items[frame];
    struct pprof_function function;
    /* pprof takes functions of one name together, so a step is named by its whole path. */
    g_autofree char *path =
        census_is_step(catalog, frame) ? census_step_text(catalog, frame) : NULL;
    function.name = pprof_writer_string(writer, path ? path : catalog_function(catalog, frame));
    function.file = pprof_writer_string(writer, catalog_file(catalog, frame));
    uint32_t binary = pprof_writer_string(writer, path ? "" : catalog_module(catalog, frame));
    struct pprof_location location = {table_intern(&writer->functions, &function),
                                      binary ? table_intern(&writer->mappings, &binary) : 0,
                                      catalog->frames.items[frame].line};
    return writer->by_frame.items[frame] = table_intern(&writer->locations, &location) + 1;
}

static void compress_pending(struct pprof_writer *writer, int flush) {
    uint8_t chunk[CHUNK_BYTES];
    writer->gzip.next_in = writer->pending.items;
    writer->gzip.avail_in = (uInt)writer->pending.count;
    do {
        writer->gzip.next_out = chunk;
        writer->gzip.avail_out = sizeof chunk;
        deflate(&writer->gzip, flush);
        fwrite(chunk, 1, sizeof chunk - writer->gzip.avail_out, writer->out);
    } while (writer->gzip.avail_out == 0);
    writer->pending.count = 0;
}

void pprof_writer_add(struct pprof_writer *writer, const Pprof__Profile *part) {
    size_t needed = writer->pending.count + pprof__profile__get_packed_size(part);
    array_reserve(&writer->pending, needed + 1);
    writer->pending.count +=
        pprof__profile__pack(part, writer->pending.items + writer->pending.count);
    if (writer->pending.count >= CHUNK_BYTES)
        compress_pending(writer, Z_NO_FLUSH);
}

static void write_mapping(struct pprof_writer *writer, size_t index) {
    Pprof__Mapping mapping = PPROF__MAPPING__INIT, *list = &mapping;
    mapping.id = index + 1;
    mapping.file = writer->mappings.items[index];
    mapping.has_functions = mapping.has_files = mapping.has_lines = true;
    mapping.has_inlined_frames = true;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_mapping = 1;
    part.mapping = &list;
    pprof_writer_add(writer, &part);
}

static void write_location(struct pprof_writer *writer, size_t index) {
    const struct pprof_location *found = &writer->locations.items[index];
    Pprof__Line line = PPROF__LINE__INIT, *lines = &line;
    line.function_id = found->function + 1;
    line.line = found->line;
    Pprof__Location location = PPROF__LOCATION__INIT, *list = &location;
    location.id = index + 1;
    location.mapping_id = found->mapping + 1;
    location.n_line = 1;
    location.line = &lines;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_location = 1;
    part.location = &list;
    pprof_writer_add(writer, &part);
}

/* With a system name, pprof would "demangle" `<module>` to nothing. */
static void write_function(struct pprof_writer *writer, size_t index) {
    Pprof__Function function = PPROF__FUNCTION__INIT, *list = &function;
    function.id = index + 1;
    function.name = writer->functions.items[index].name;
    function.file = writer->functions.items[index].file;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_function = 1;
    part.function = &list;
    pprof_writer_add(writer, &part);
}

static void write_string(struct pprof_writer *writer, const char *text) {
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_strings = 1;
    part.strings = &(ProtobufCBinaryData){strlen(text), (uint8_t *)text};
    pprof_writer_add(writer, &part);
}

void pprof_writer_close(struct pprof_writer *writer) {
    for (size_t i = 0; i < writer->mappings.count; i++)
        write_mapping(writer, i);
    for (size_t i = 0; i < writer->locations.count; i++)
        write_location(writer, i);
    for (size_t i = 0; i < writer->functions.count; i++)
        write_function(writer, i);
    for (uint32_t i = 0; i < writer->strings.texts.count; i++)
        write_string(writer, names_text(&writer->strings, i));
    compress_pending(writer, Z_FINISH);
    deflateEnd(&writer->gzip);
    array_free(&writer->pending);
    names_free(&writer->strings);
    table_free(&writer->mappings);
    table_free(&writer->functions);
    table_free(&writer->locations);
    array_free(&writer->by_frame);
}
