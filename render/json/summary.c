#include "render/summary.h"
#include "render/json.h"

void summary_print_json(const struct summary *summary, FILE *out) {
    const struct analysis *analysis = summary->analysis;
    const function_rows *rows = &summary->rows;
    struct json_stream stream =
        json_stream_begin(out, json_selection(&analysis->selection, summary->total));
    json_stream_array(&stream, "rows");
    for (size_t i = 0; i < summary->shown; i++) {
        json_t *row = json_frame(&analysis->profile.catalog, rows->items[i].frame);
        json_object_set_new(row, "own", json_amount(rows->items[i].own));
        json_object_set_new(row, "total", json_amount(rows->items[i].total));
        if (summary->in_jit)
            json_set_int(row, "jit_samples", summary->in_jit[rows->items[i].frame]);
        json_stream_item(&stream, row);
    }
    json_stream_end(&stream);
}
