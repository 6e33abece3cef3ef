#include "render/text/summary.h"

#include "base/quantity.h"
#include "render/json.h"
#include "render/text/printer.h"

static void print_json(struct analysis *analysis, const function_rows *rows, size_t shown,
                       struct amount total, FILE *out) {
    struct json_stream stream = json_stream_begin(out, json_selection(&analysis->selection, total));
    json_stream_array(&stream, "rows");
    for (size_t i = 0; i < shown; i++) {
        json_t *row = json_frame(&analysis->profile.catalog, rows->items[i].frame);
        json_object_set_new(row, "own", json_amount(rows->items[i].own));
        json_object_set_new(row, "total", json_amount(rows->items[i].total));
        json_stream_item(&stream, row);
    }
    json_stream_end(&stream);
}

static void print_text(struct analysis *analysis, const struct summary_options *options,
                       const function_rows *rows, size_t shown, struct amount total, FILE *out) {
    const char *unit = analysis->selection.metric->unit;
    struct printer printer = printer_for(out);
    printer_heading(&printer, &analysis->selection, total.value);
    int count_width = MAX((int)strlen(quantity_count(total.count).text), 5);
    g_autofree char *grouping = g_ascii_strup(grouping_names[options->grouping], -1);
    bool has_counts = !g_str_equal(unit, "count"); /* they would repeat the totals */
    printer_put(&printer, INK_DIM, "%9s %5s %9s %5s  ", "TOTAL", "", "OWN", "");
    if (has_counts)
        printer_put(&printer, INK_DIM, "%*s  ", count_width, "COUNT");
    printer_put(&printer, INK_DIM, "%s", grouping);
    printer_end_line(&printer);
    for (size_t i = 0; i < shown; i++) {
        const struct function_row *row = &rows->items[i];
        printer_put(&printer, INK_PLAIN, "%9s %5s %9s %5s  ",
                    quantity_in(unit, row->total.value).text,
                    quantity_share(row->total.value, total.value).text,
                    quantity_in(unit, row->own.value).text,
                    quantity_share(row->own.value, total.value).text);
        if (has_counts)
            printer_put(&printer, INK_PLAIN, "%*s  ", count_width,
                        quantity_count(row->total.count).text);
        printer_label(&printer, &analysis->traits, row->frame, 0);
        printer_end_line(&printer);
    }
    if (shown < rows->count)
        printer_paragraph(&printer, INK_DIM, "%s left out (-r N). -s 3 sorts by own value.",
                          quantity_counted((int64_t)(rows->count - shown), "row").text);
}

void summary_print(struct analysis *analysis, const struct summary_options *options, FILE *out) {
    struct outline outline;
    struct function_index index;
    function_rows rows = {0};
    g_autofree struct amount *own = analysis_outline(analysis, options->grouping, &outline);
    struct amount total = amounts_sum(own, outline.stacks.count);
    function_index_build(&index, &outline.stacks, &analysis->traits, GROUP_LINE);
    functions_tabulate(&index, own, &rows);
    functions_sort(&rows, &analysis->profile.catalog, options->order);
    size_t shown = MIN(rows.count, options->most_rows);
    if (options->json)
        print_json(analysis, &rows, shown, total, out);
    else
        print_text(analysis, options, &rows, shown, total, out);
    array_free(&rows);
    function_index_free(&index);
    outline_free(&outline);
}
