#include "render/summary.h"
#include "base/setting.h"
#include "render/text/printer.h"
#include "render/total.h"
#include "render/wording.h"

void summary_print_text(const struct summary *summary, FILE *out) {
    struct analysis *analysis = summary->analysis;
    const function_rows *rows = &summary->rows;
    size_t shown = summary->shown;
    struct amount total = summary->total;
    const char *unit = analysis->selection.metric->unit;
    struct printer printer = printer_for(out);
    printer_heading(&printer, &analysis->selection, total.value);
    struct quantity counts = wording_counts_heading(analysis->selection.metric);
    int count_width = (int)MAX(strlen(quantity_count(total.count).text), strlen(counts.text));
    g_autofree char *grouping = g_ascii_strup(summary->subject, -1);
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
                    total_share(&analysis->selection, row->total.value, total.value).text,
                    quantity_in(unit, row->own.value).text,
                    total_share(&analysis->selection, row->own.value, total.value).text);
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
