/* tracekit's own JSON: a table of frames, and each stack as indexes into it. */
#include "render/export/export.h"
#include "render/json.h"

#include <inttypes.h>

static void write_json(struct analysis *analysis, FILE *out) {
    const struct catalog *catalog = &analysis->profile.catalog;
    const struct metric *metric = analysis->selection.metric;
    struct outline_options options = analysis->outline;
    options.keep_empty = true;
    struct export_stacks stacks;
    export_stacks_init(&stacks, analysis, &options);
    size_t count = stacks.outline.stacks.count;

    json_t *head = json_report(&analysis->profile);
    json_set_text(head, "metric", metric->name);
    json_set_text(head, "unit", metric->unit);
    json_object_set_new(head, "total", json_amount(amounts_sum(stacks.amounts, count)));
    json_write_open(out, head);
    fputs(",\n\"frames\":[", out);
    for (size_t i = 0; i < stacks.frames.count; i++) {
        fputs(i ? ",\n" : "\n", out);
        json_write(out, json_frame(catalog, stacks.frames.items[i]));
    }
    fputs("],\n\"stacks\":[", out);
    const char *separator = "\n";
    for (uint32_t stack = 0; stack < count; stack++) {
        struct amount amount = stacks.amounts[stack];
        if (amount_is_zero(amount))
            continue;
        fprintf(out, "%s{\"frames\":", separator);
        export_write_positions(&stacks, stack, false, out);
        fprintf(out, ",\"value\":%" PRId64 ",\"count\":%" PRId64 "}", amount.value, amount.count);
        separator = ",\n";
    }
    fputs("]}\n", out);
    export_stacks_free(&stacks);
}

const struct exporter json_exporter = {.name = "json", .extension = "json", .write = write_json};
