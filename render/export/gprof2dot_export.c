/* The input of `gprof2dot -f json`, laid out as memray does. */
#include "render/export/export.h"
#include "render/json.h"

#include <inttypes.h>

static void write_gprof2dot(struct analysis *analysis, FILE *out) {
    const struct catalog *catalog = &analysis->profile.catalog;
    const struct metric *metric = analysis->selection.metric;
    struct outline_options options = export_whole_stacks(analysis);
    struct export_stacks stacks;
    export_stacks_init(&stacks, analysis, &options);
    export_merge_frames(&stacks, false);

    g_autofree char *description = export_title(
        &analysis->profile, g_str_equal(metric->unit, "bytes") ? "Memory" : metric->name);
    struct json_stream stream =
        json_stream_begin(out, json_pack("{si s[{ss ss}]}", "version", 0, "costs", "description",
                                         description, "unit", metric->unit));
    json_stream_array(&stream, "events");
    for (uint32_t stack = 0; stack < stacks.outline.stacks.count; stack++) {
        if (amount_is_zero(stacks.amounts[stack]))
            continue;
        json_stream_item(&stream, NULL);
        fputs("{\"callchain\":", out);
        export_write_positions(&stacks, stack, true, out);
        fprintf(out, ",\"cost\":[%" PRId64 "]}", stacks.amounts[stack].value);
    }
    json_stream_array(&stream, "functions");
    for (size_t i = 0; i < stacks.frames.count; i++) {
        uint32_t frame = stacks.frames.items[i];
        json_stream_item(&stream, json_pack("{ss ss}", "name", catalog_function(catalog, frame),
                                            "module", export_file(catalog, frame)));
    }
    json_stream_end(&stream);
    export_stacks_free(&stacks);
}

const struct exporter gprof2dot_exporter = {
    .name = "gprof2dot", .extension = "json", .write = write_gprof2dot};
