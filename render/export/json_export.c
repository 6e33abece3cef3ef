/* tracekit's own JSON: a table of frames, and each stack as indexes into it. */
#include "render/export/export.h"
#include "render/json.h"

#include <inttypes.h>

static void write_json(struct analysis *analysis, FILE *out) {
    const struct catalog *catalog = &analysis->profile.catalog;
    struct outline_options options = analysis->outline;
    options.keep_empty = true;
    struct export_stacks stacks;
    export_stacks_init(&stacks, analysis, &options);
    size_t count = stacks.outline.stacks.count;

    struct json_stream stream = json_stream_begin(
        out, json_selection(&analysis->selection, amounts_sum(stacks.amounts, count)));
    json_stream_array(&stream, "frames");
    for (size_t i = 0; i < stacks.frames.count; i++)
        json_stream_item(&stream, json_frame(catalog, stacks.frames.items[i]));
    json_stream_array(&stream, "stacks");
    for (uint32_t stack = 0; stack < count; stack++) {
        struct amount amount = stacks.amounts[stack];
        if (amount_is_zero(amount))
            continue;
        json_stream_item(&stream, NULL);
        fputs("{\"frames\":", out);
        export_write_positions(&stacks, stack, false, out);
        fprintf(out, ",\"value\":%" PRId64 ",\"count\":%" PRId64 "}", amount.value, amount.count);
    }
    json_stream_end(&stream);
    export_stacks_free(&stacks);
}

const struct exporter json_exporter = {.name = "json", .extension = "json", .write = write_json};
