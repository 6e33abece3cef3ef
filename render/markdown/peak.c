#include "render/peak.h"
#include "base/quantity.h"
#include "render/markdown/document.h"

static void add_rows(struct markdown *document, const struct peak_report *report, const char *fold,
                     size_t first, size_t end) {
    g_autofree char *heading = g_strconcat("Each ", report->each, NULL);
    markdown_table(document, fold, (const char *[]){">Peak", ">Left", heading, NULL});
    for (size_t i = first; i < end; i++) {
        const struct peak_row *row = &report->rows.items[i];
        g_autofree char *bound = peak_wording_bound(row);
        markdown_words(document, "%s%s", quantity_size(row->peak_bytes).text, bound);
        markdown_end_cell(document);
        markdown_cell(document, quantity_size(row->leaked_bytes).text);
        markdown_code(document, row->name);
        markdown_end_row(document);
    }
}

static void add_detail(struct markdown *document, const char *text) {
    if (text && *text) {
        markdown_break(document);
        markdown_words(document, "%s", text);
    }
}

static void add_details(struct markdown *document, const struct peak_report *report,
                        const struct peak_line *line, struct sources *sources) {
    g_autofree char *statement = sources_statement(sources, line->frame);
    if (statement) {
        markdown_break(document);
        markdown_code(document, statement);
        if (sources_file(sources, line->frame)->newer)
            add_detail(document, PEAK_CHANGED_FILE);
    }
    g_autofree char *surroundings = peak_wording_surroundings(report, line);
    g_autofree char *advice = peak_wording_advice(report, line);
    add_detail(document, surroundings);
    add_detail(document, advice);
}

static void add_lines(struct markdown *document, const struct peak_report *report,
                      struct sources *sources, const char *fold, size_t first, size_t end) {
    markdown_table(document, fold, (const char *[]){">At the peak", ">", ">Blocks", "Line", NULL});
    for (size_t i = first; i < end; i++) {
        const struct peak_line *line = &report->lines.items[i];
        markdown_cell(document, quantity_size(line->held.value).text);
        markdown_cell(document, quantity_share(line->held.value, report->peak_bytes).text);
        markdown_cell(document, line->held.count ? quantity_count(line->held.count).text : "");
        markdown_frame(document, line->frame);
        if (line->held.value >= report->peak_bytes / PEAK_DETAILED_SHARE)
            add_details(document, report, line, sources);
        markdown_end_row(document);
    }
}

static char *verdict_of(const struct peak_report *report) {
    g_autofree char *whole = peak_wording_height(report);
    if (!report->rows.count)
        return g_steal_pointer(&whole);
    return g_strdup_printf("%s The highest %s of %s is %s, with %s.", whole, report->each,
                           quantity_count((int64_t)report->rows.count).text,
                           report->rows.items[0].name,
                           quantity_size(report->rows.items[0].peak_bytes).text);
}

void peak_print_markdown(const struct peak_report *report, const struct peak_options *options,
                         FILE *out) {
    g_autofree char *headline = verdict_of(report), *doubt = peak_wording_doubt(report);
    g_autofree char *explanation = peak_wording_rss(report);
    struct markdown document = markdown_begin(report->analysis, NULL, options->gates, headline);
    markdown_run(&document, &report->analysis->profile);
    if (doubt)
        markdown_paragraph(&document, "%s", doubt);
    size_t shown = MIN(report->rows.count, options->most_rows),
           open = MIN(shown, MARKDOWN_OPEN_ROWS);
    if (report->each) {
        add_rows(&document, report, NULL, 0, open);
        if (open < shown)
            add_rows(&document, report, "Lower rows", open, shown);
        markdown_left_out(&document, report->rows.count - shown, SETTING_MAX_ROWS);
    }
    shown = MIN(report->lines.count, options->most_rows);
    open = report->rows.count ? 0 : MIN(shown, MARKDOWN_OPEN_ROWS);
    add_lines(&document, report, options->sources, NULL, 0, open);
    if (open < shown)
        add_lines(&document, report, options->sources,
                  open ? "Smaller lines" : "Lines at the peak of the whole run", open, shown);
    markdown_left_out(&document, report->lines.count - shown, SETTING_MAX_ROWS);
    markdown_paragraph(&document, "%s", explanation);
    markdown_finish(&document, out);
}
