#include "render/text/findings.h"

#include "render/card.h"
#include "render/wording.h"

enum { SPARK_WIDTH = 10, LABEL_WIDTH = 17 };

static void print_label(struct printer *printer, const char *label) {
    printer_put(printer, INK_DIM, "   %-*s", LABEL_WIDTH, label);
}

static void print_statement(struct printer *printer, struct sources *sources, uint32_t frame) {
    g_autofree char *statement = sources_statement(sources, frame);
    if (!statement)
        return;
    print_label(printer, "");
    printer_put(printer, INK_BOLD, "  %s", statement);
    printer_end_line(printer);
    if (!sources_file(sources, frame)->newer)
        return;
    print_label(printer, "note");
    printer_paragraph(printer, INK_PLAIN, CARD_CHANGED_FILE);
}

static void print_row(struct printer *printer, struct classifier *classifier,
                      struct sources *sources, const struct card_row *row) {
    print_label(printer, row->label);
    if (row->style == CARD_NOTE || row->style == CARD_PATH) {
        printer_paragraph(printer, row->style == CARD_PATH ? INK_BOLD : INK_PLAIN, "%s", row->text);
        return;
    }
    if (row->style == CARD_GAIN)
        printer_put(printer, INK_PLAIN, "%-9s ", row->text);
    printer_label(printer, classifier, row->frame, 0);
    printer_end_line(printer);
    if (row->style == CARD_PLACE)
        print_statement(printer, sources, row->frame);
}

void finding_print(struct printer *printer, const struct leak_report *report,
                   const struct leaks_options *options, size_t rank) {
    const struct finding *finding = &report->findings.ranked.items[rank];
    struct card card =
        card_of(report, finding,
                (struct card_options){
                    .all = options->all, .names_flags = true, .unicode = printer->unicode});
    g_autofree char *spark = wording_spark(finding->spark, SPARK_WIDTH, printer->unicode);
    printer_put(printer, INK_ALERT, "%-2zu GROWING  %s", rank + 1, spark);
    printer_put(printer, INK_PLAIN, "  %s", card.figures);
    printer_end_line(printer);
    for (size_t i = 0; i < card.rows.count; i++)
        print_row(printer, &report->analysis->classifier, options->sources, &card.rows.items[i]);
    card_free(&card);
}
