#include "render/text/outcome.h"

#include "base/setting.h"
#include "render/outcome.h"

enum { INDENT = 15, MOST_LEFT_CHANGES = 5 };

static void print_place(struct printer *printer, struct classifier *classifier, const char *words,
                        uint32_t frame) {
    printer_put(printer, INK_PLAIN, "%*s%s ", INDENT, "", words);
    printer_label(printer, classifier, frame, 0);
    printer_end_line(printer);
}

static void print_sentence(struct printer *printer, const char *sentence) {
    printer_put(printer, INK_PLAIN, "%*s", INDENT, "");
    printer_paragraph(printer, INK_PLAIN, "%s", sentence);
}

static void print_cause(struct printer *printer, const struct outcome *outcome,
                        struct classifier *classifier, const struct cause *cause) {
    const struct cause_side *latest = &cause->sides[cause_latest(cause)];
    g_autofree char *word = g_ascii_strup(fate_names[cause->fate], -1);
    g_autofree char *figures = outcome_figures(cause),
                    *objection = outcome_objection(outcome, cause);
    printer_put(printer,
                cause->fate == FATE_FIXED ? INK_GOOD
                : objection               ? INK_BOLD
                                          : INK_ALERT,
                "   %-*s", INDENT - 3, word);
    printer_label(printer, classifier, latest->frame, 0);
    printer_end_line(printer);
    struct outcome_places places = outcome_places(classifier, cause);
    for (size_t i = 0; i < places.count; i++)
        print_place(printer, classifier, places.items[i].words, places.items[i].frame);
    print_sentence(printer, figures);
    if (objection)
        print_sentence(printer, objection);
}

static void print_left_changes(struct printer *printer, const struct outcome *outcome,
                               struct classifier *classifier) {
    if (!outcome->left_changes.count)
        return;
    printer_put(printer, INK_DIM, "%10s %9s %9s  LEFT AT THE END", "CHANGE", "BEFORE", "AFTER");
    printer_end_line(printer);
    for (size_t i = 0; i < MIN(outcome->left_changes.count, MOST_LEFT_CHANGES); i++) {
        const int64_t *left = outcome->left_changes.items[i].left_bytes;
        printer_put(printer, left[AFTER] > left[BEFORE] ? INK_ALERT : INK_GOOD, "%10s",
                    quantity_change("bytes", left[AFTER] - left[BEFORE]).text);
        printer_put(printer, INK_PLAIN, " %9s %9s  ", quantity_size(left[BEFORE]).text,
                    quantity_size(left[AFTER]).text);
        printer_label(printer, classifier, outcome->left_changes.items[i].frame, 0);
        printer_end_line(printer);
    }
}

void outcome_print(struct printer *printer, const struct outcome *outcome,
                   struct classifier *classifier, size_t most) {
    g_autofree char *headline = outcome_headline(outcome, &classifier->profile->catalog);
    printer_paragraph(printer, INK_BOLD, "%s", headline);
    for (size_t i = 0; i < MIN(outcome->causes.count, most); i++)
        print_cause(printer, outcome, classifier, &outcome->causes.items[i]);
    if (outcome->causes.count > most)
        printer_paragraph(printer, INK_DIM, "%*s%s more in %s", INDENT, "",
                          quantity_count((int64_t)(outcome->causes.count - most)).text,
                          setting_name(SETTING_JSON));
    for (int side = BEFORE; side < SIDES; side++) {
        g_autofree char *doubt = outcome_doubt(outcome, side);
        if (doubt)
            printer_paragraph(printer, INK_PLAIN, "%s", doubt);
    }
    print_left_changes(printer, outcome, classifier);
    printer_end_line(printer);
}
