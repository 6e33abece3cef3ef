/* Checks a capture against the limits. */
#include "reader/capture.h"

#include "base/quantity.h"
#include "model/limits.h"

bool capture_depth_allowed(struct stream *stream, uint64_t depth) {
    return depth <= LIMIT_STACK_DEPTH ||
           stream_invalid(stream, "a stack is deeper than the limit of %s frames",
                          quantity_count(LIMIT_STACK_DEPTH).text);
}

/* A store spells a name out in every row that has it, so a few long names can make a huge one. */
static void measure_new_rows(struct capture *capture) {
    const struct catalog *catalog = &capture->catalog;
    while (capture->measured_frames < catalog->frames.count) {
        uint32_t frame = (uint32_t)capture->measured_frames++;
        capture->row_text_bytes += strlen(catalog_function(catalog, frame)) +
                                   strlen(catalog_file(catalog, frame)) +
                                   strlen(catalog_module(catalog, frame));
    }
    while (capture->measured_labels < capture->labels.count) {
        const struct label *label = &capture->labels.items[capture->measured_labels++];
        capture->row_text_bytes += strlen(names_text(&catalog->names, label->key)) +
                                   strlen(names_text(&catalog->names, label->value)) +
                                   strlen(names_text(&catalog->names, label->unit));
    }
}

bool capture_within_limits(struct capture *capture, struct stream *stream) {
    measure_new_rows(capture);
    const struct {
        size_t count, limit;
        const char *what;
    } tables[] = {
        {capture->catalog.stacks.count, LIMIT_ROWS, "stack nodes"},
        {capture->catalog.frames.count, LIMIT_ROWS, "frames"},
        {capture->catalog.names.texts.count, LIMIT_ROWS, "names"},
        {capture->sites.count, LIMIT_ROWS, "sites"},
        {capture->labels.count, LIMIT_ROWS, "labels"},
        {capture->native.nodes.count, LIMIT_ROWS, "native stack nodes"},
        {capture->native.segments.count + capture->native.images.count +
             capture->native.generations.count,
         LIMIT_ROWS, "image records"},
        {capture->thread_ids.count, LIMIT_THREADS, "threads"},
        {capture->metrics.count, LIMIT_METRICS, "metrics"},
        {capture->text_bytes, LIMIT_TEXT_BYTES, "bytes of names"},
        {capture->row_text_bytes, LIMIT_ROW_TEXT_BYTES, "bytes of names in frames and labels"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (tables[i].count > tables[i].limit)
            return stream_invalid(stream, "more than the limit of %s %s",
                                  quantity_count((int64_t)tables[i].limit).text, tables[i].what);
    return true;
}
