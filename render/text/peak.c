#include "render/peak.h"
#include "base/text.h"
#include "render/text/printer.h"
#include "render/wording.h"

enum {
    CURVE_ROWS = 3,
    EIGHTHS = 8,
    CURVE_MARGIN = 15, /* columns, for a curve's name and its most */
    LINE_MARGIN = 18,  /* for a line's size and share */
};

static void print_heading(struct printer *printer, const struct peak_report *report) {
    g_autofree char *run = wording_capture(&report->analysis->profile);
    g_autofree char *headline = peak_wording_height(report), *doubt = peak_wording_doubt(report);
    printer_paragraph(printer, INK_PLAIN, "%s %s", run, headline);
    if (doubt)
        printer_paragraph(printer, INK_ALERT, "%s", doubt);
    printer_end_line(printer);
}

static void print_detail(struct printer *printer, enum ink ink, const char *text) {
    printer_put(printer, INK_PLAIN, "%*s", LINE_MARGIN, "");
    printer_paragraph(printer, ink, "%s", text);
}

static void print_line(struct printer *printer, const struct peak_report *report,
                       const struct peak_line *line, struct sources *sources) {
    printer_put(printer, INK_PLAIN, "%9s %6s  ", quantity_size(line->held.value).text,
                quantity_share(line->held.value, report->peak_bytes).text);
    g_autofree char *blocks =
        g_strdup_printf("  %s", quantity_counted(line->held.count, "block").text);
    printer_label(printer, &report->analysis->classifier, line->frame, 0);
    if (line->held.count && printer->column + strlen(blocks) <= printer->width)
        printer_put(printer, INK_DIM, "%s", blocks);
    printer_end_line(printer);
    if (line->held.value < report->peak_bytes / PEAK_DETAILED_SHARE)
        return;
    g_autofree char *statement = sources_statement(sources, line->frame);
    if (statement) {
        printer_put(printer, INK_PLAIN, "%*s  %s", LINE_MARGIN, "", statement);
        printer_end_line(printer);
        if (sources_file(sources, line->frame)->newer)
            print_detail(printer, INK_DIM, PEAK_CHANGED_FILE);
    }
    g_autofree char *surroundings = peak_wording_surroundings(report, line);
    if (*surroundings)
        print_detail(printer, INK_DIM, surroundings);
    g_autofree char *advice = peak_wording_advice(report, line);
    if (advice)
        print_detail(printer, INK_DIM, advice);
}

static void print_lines(struct printer *printer, const struct peak_report *report,
                        const struct peak_options *options) {
    size_t shown = MIN(report->lines.count, options->most_rows);
    int64_t rest = report->peak_bytes;
    for (size_t i = 0; i < shown; i++) {
        print_line(printer, report, &report->lines.items[i], options->sources);
        rest -= report->lines.items[i].held.value;
    }
    if (shown < report->lines.count) {
        printer_put(printer, INK_DIM, "%9s %6s  in %s; %s shows more", quantity_size(rest).text,
                    quantity_share(rest, report->peak_bytes).text,
                    quantity_counted((int64_t)(report->lines.count - shown), "other line").text,
                    setting_name(SETTING_MAX_ROWS));
        printer_end_line(printer);
    }
    if (report->lines.count)
        printer_end_line(printer);
}

static void print_rows(struct printer *printer, const struct peak_report *report,
                       const struct peak_options *options) {
    printer_put(printer, INK_BOLD, "%9s %9s  %s", "peak", "left", report->each);
    printer_end_line(printer);
    size_t shown = MIN(report->rows.count, options->most_rows);
    for (size_t i = 0; i < shown; i++) {
        const struct peak_row *row = &report->rows.items[i];
        g_autofree char *doubt = peak_wording_bound(row);
        printer_put(printer, INK_PLAIN, "%9s %9s  ", quantity_size(row->peak_bytes).text,
                    quantity_size(row->leaked_bytes).text);
        g_autofree char *name =
            text_fit(row->name, printer->width - printer->column - strlen(doubt), TEXT_KEEP_END);
        printer_put(printer, INK_PLAIN, "%s", name);
        printer_put(printer, INK_DIM, "%s", doubt);
        printer_end_line(printer);
    }
    if (shown < report->rows.count)
        printer_paragraph(printer, INK_DIM, "and %s; %s shows more",
                          quantity_counted((int64_t)(report->rows.count - shown), "lower row").text,
                          setting_name(SETTING_MAX_ROWS));
    printer_end_line(printer);
}

static int64_t most_of(const int64_t *curve, size_t first, size_t end) {
    int64_t most = 0;
    for (size_t i = first; i < end; i++)
        most = MAX(most, curve[i]);
    return most;
}

static size_t curve_width(const struct printer *printer) {
    return MIN(printer->width - CURVE_MARGIN, PEAK_CURVE_POINTS);
}

/* Anything above zero shows. Rows that would be blank are left out. */
static void print_curve(struct printer *printer, const char *name, const int64_t *curve,
                        int64_t scale_bytes) {
    static const char *const bars[2][EIGHTHS + 1] = {{" ", "_", "_", ".", "-", "-", "=", "=", "#"},
                                                     {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    size_t width = curve_width(printer);
    int64_t most = most_of(curve, 0, PEAK_CURVE_POINTS);
    for (int row = CURVE_ROWS - 1; row >= 0; row--) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (size_t column = 0; column < width; column++) {
            int64_t bytes = most_of(curve, column * PEAK_CURVE_POINTS / width,
                                    (column + 1) * PEAK_CURVE_POINTS / width);
            int height = (int)((double)bytes / (double)scale_bytes * CURVE_ROWS * EIGHTHS + 0.5);
            height = MAX(height, bytes > 0) - row * EIGHTHS;
            g_string_append(text, bars[printer->unicode][CLAMP(height, 0, EIGHTHS)]);
        }
        if (!*g_strchomp(text->str) && row > 0)
            continue;
        printer_put(printer, INK_PLAIN, "%-4s %9s %s", row ? "" : name,
                    row ? "" : quantity_size(most).text, text->str);
        printer_end_line(printer);
    }
}

static void print_curves(struct printer *printer, const struct peak_report *report) {
    int64_t scale_bytes = MAX(most_of(report->heap_curve, 0, PEAK_CURVE_POINTS),
                              most_of(report->rss_curve, 0, PEAK_CURVE_POINTS));
    if (!report->has_time || scale_bytes <= 0)
        return;
    print_curve(printer, "heap", report->heap_curve, scale_bytes);
    if (report->rss.peak_bytes)
        print_curve(printer, "RSS", report->rss_curve, scale_bytes);
    struct quantity from = quantity_time(report->from_ns);
    printer_put(printer, INK_DIM, "%*s%s%*s", CURVE_MARGIN, "", from.text,
                (int)(curve_width(printer) - text_width(from.text)),
                quantity_time(report->to_ns).text);
    printer_end_line(printer);
    printer_end_line(printer);
}

void peak_print_text(const struct peak_report *report, const struct peak_options *options,
                     FILE *out) {
    struct printer printer = printer_for(out);
    print_heading(&printer, report);
    if (report->rows.count)
        print_rows(&printer, report, options);
    print_lines(&printer, report, options);
    print_curves(&printer, report);
    g_autofree char *explanation = peak_wording_rss(report);
    printer_paragraph(&printer, INK_PLAIN, "%s", explanation);
}
