#include "render/summary.h"
#include "render/markdown/document.h"
#include "render/total.h"
#include "render/wording.h"

static void add_amount(struct markdown *document, const struct summary *summary, int64_t value) {
    const struct selection *selection = &summary->analysis->selection;
    markdown_cell(document, quantity_in(selection->metric->unit, value).text);
    markdown_cell(document, total_share(selection, value, summary->total.value).text);
}

static void add_rows(struct markdown *document, const struct summary *summary, const char *fold,
                     size_t first, size_t end) {
    const struct metric *metric = summary->analysis->selection.metric;
    struct quantity counts = wording_counts_heading(metric);
    g_autofree char *lower = g_ascii_strdown(counts.text + !!*counts.text, -1);
    g_autofree char *counted = g_strdup_printf(">%.1s%s", counts.text, lower);
    g_autofree char *subject = g_strdup(summary->subject);
    *subject = g_ascii_toupper(*subject);
    const char *names[8] = {">Total", ">", ">Own", ">"}, **name = names + 4;
    if (metric_has_counts(metric))
        *name++ = counted;
    if (summary->in_jit)
        *name++ = ">JIT";
    *name = subject;
    markdown_table(document, fold, names);
    for (size_t i = first; i < end; i++) {
        const struct function_row *row = &summary->rows.items[i];
        add_amount(document, summary, row->total.value);
        add_amount(document, summary, row->own.value);
        if (metric_has_counts(metric))
            markdown_cell(document, quantity_count(row->total.count).text);
        if (summary->in_jit)
            markdown_cell(document,
                          quantity_share(summary->in_jit[row->frame], row->total.value).text);
        markdown_frame(document, row->frame);
        markdown_end_row(document);
    }
}

void summary_print_markdown(const struct summary *summary, FILE *out) {
    g_autofree char *headline = total_sentence(&summary->analysis->selection, summary->total.value);
    struct markdown document = markdown_begin(summary->analysis, NULL, NULL, headline);
    markdown_run(&document, &summary->analysis->profile);
    add_rows(&document, summary, NULL, 0, MIN(summary->shown, MARKDOWN_OPEN_ROWS));
    if (summary->shown > MARKDOWN_OPEN_ROWS)
        add_rows(&document, summary, "More rows", MARKDOWN_OPEN_ROWS, summary->shown);
    markdown_left_out(&document, summary->rows.count - summary->shown, SETTING_MAX_ROWS);
    markdown_finish(&document, out);
}
