#include "render/text/summary.h"

#include "base/quantity.h"
#include "base/setting.h"
#include "render/json.h"
#include "render/text/printer.h"
#include "render/wording.h"

struct summary {
    function_rows rows;
    size_t shown;
    struct amount total;
    int64_t *in_jit; /* by frame: how much of its total was JIT code; NULL where that is unknown */
};

static void print_json(struct analysis *analysis, const struct summary *summary, FILE *out) {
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

static void print_text(struct analysis *analysis, const struct summary_options *options,
                       const struct summary *summary, FILE *out) {
    const function_rows *rows = &summary->rows;
    size_t shown = summary->shown;
    struct amount total = summary->total;
    const char *unit = analysis->selection.metric->unit;
    struct printer printer = printer_for(out);
    printer_heading(&printer, &analysis->selection, total.value);
    struct quantity counts = wording_counts_heading(analysis->selection.metric);
    int count_width = (int)MAX(strlen(quantity_count(total.count).text), strlen(counts.text));
    bool is_path = analysis->selection.metric->is_by_path && options->grouping < GROUP_FILE;
    g_autofree char *grouping =
        g_ascii_strup(is_path ? "path" : grouping_names[options->grouping], -1);
    bool has_counts = metric_has_counts(analysis->selection.metric);
    printer_put(&printer, INK_DIM, "%9s %5s %9s %5s  ", "TOTAL", "", "OWN", "");
    if (has_counts)
        printer_put(&printer, INK_DIM, "%*s  ", count_width, counts.text);
    printer_put(&printer, INK_DIM, "%s%s", summary->in_jit ? "  JIT  " : "", grouping);
    printer_end_line(&printer);
    for (size_t i = 0; i < shown; i++) {
        const struct function_row *row = &rows->items[i];
        printer_put(&printer, INK_PLAIN, "%9s %5s %9s %5s  ",
                    quantity_in(unit, row->total.value).text,
                    printer_share(&analysis->selection, row->total.value, total.value).text,
                    quantity_in(unit, row->own.value).text,
                    printer_share(&analysis->selection, row->own.value, total.value).text);
        if (has_counts)
            printer_put(&printer, INK_PLAIN, "%*s  ", count_width,
                        quantity_count(row->total.count).text);
        if (summary->in_jit)
            printer_put(&printer, INK_PLAIN, "%5s  ",
                        quantity_share(summary->in_jit[row->frame], row->total.value).text);
        printer_label(&printer, &analysis->classifier, row->frame, 0);
        printer_end_line(&printer);
    }
    if (shown < rows->count)
        printer_paragraph(&printer, INK_DIM, "%s left out (%s N). %s 3 sorts by own value.",
                          quantity_counted((int64_t)(rows->count - shown), "row").text,
                          setting_name(SETTING_MAX_ROWS), setting_name(SETTING_SORT_COLUMN));
}

/* JIT samples are among the samples, so they add no stack to the outline. */
static int64_t *jit_totals(struct analysis *analysis, struct outline *outline,
                           const struct function_index *index) {
    const char *part = analysis->selection.metric->jit_part;
    g_autofree struct amount *by_site = part ? analysis_amounts(analysis, part) : NULL;
    if (!by_site)
        return NULL;
    g_autofree struct amount *samples = selection_amounts(&analysis->selection);
    for (size_t site = 0; site < analysis->profile.sites.count; site++)
        if (amount_is_zero(samples[site])) /* unless the file only borrows the metric's name */
            by_site[site] = (struct amount){0};
    g_autofree struct amount *own = outline_amounts(outline, by_site);
    function_rows rows = {0};
    functions_tabulate(index, own, &rows);
    int64_t *by_frame = memory_new(int64_t, analysis->profile.catalog.frames.count);
    for (size_t i = 0; i < rows.count; i++)
        by_frame[rows.items[i].frame] = rows.items[i].total.value;
    array_free(&rows);
    return by_frame;
}

void summary_print(struct analysis *analysis, const struct summary_options *options, FILE *out) {
    struct outline outline;
    struct function_index index;
    g_autofree struct amount *own = analysis_outline(analysis, options->grouping, &outline);
    struct summary summary = {.total = amounts_sum(own, outline.stacks.count)};
    function_index_build(&index, &outline.stacks, &analysis->classifier, GROUP_LINE);
    functions_tabulate(&index, own, &summary.rows);
    functions_sort(&summary.rows, &analysis->profile.catalog, options->order);
    summary.shown = MIN(summary.rows.count, options->most_rows);
    summary.in_jit = jit_totals(analysis, &outline, &index);
    if (options->json)
        print_json(analysis, &summary, out);
    else
        print_text(analysis, options, &summary, out);
    array_free(&summary.rows);
    g_free(summary.in_jit);
    function_index_free(&index);
    outline_free(&outline);
}
