#include "render/markdown/outcome.h"

#include "base/quantity.h"
#include "render/outcome.h"

void markdown_change(struct markdown *document, const char *unit, int64_t before, int64_t after) {
    markdown_cell(document, quantity_change(unit, after - before).text);
    markdown_cell(document, quantity_in(unit, before).text);
    markdown_cell(document, quantity_in(unit, after).text);
}

static void add_cause(struct markdown *document, const struct outcome *outcome,
                      const struct cause *cause) {
    g_autofree char *word = g_ascii_strup(fate_names[cause->fate], -1);
    g_autofree char *figures = outcome_figures(cause),
                    *objection = outcome_objection(outcome, cause);
    markdown_cell(document, word);
    markdown_frame(document, cause->sides[cause_latest(cause)].frame);
    struct outcome_places places = outcome_places(document->classifier, cause);
    for (size_t i = 0; i < places.count; i++) {
        markdown_break(document);
        markdown_words(document, "%s", places.items[i].words);
        markdown_frame(document, places.items[i].frame);
    }
    markdown_end_cell(document);
    markdown_words(document, "%s", figures);
    if (objection) {
        markdown_break(document);
        markdown_words(document, "%s", objection);
    }
    markdown_end_row(document);
}

void markdown_outcome(struct markdown *document, const struct outcome *outcome, size_t most,
                      enum setting more) {
    size_t shown = MIN(outcome->causes.count, most);
    markdown_table(document, NULL, (const char *[]){"Leak", "Made at", "Growth", NULL});
    for (size_t i = 0; i < shown; i++)
        add_cause(document, outcome, &outcome->causes.items[i]);
    markdown_left_out(document, outcome->causes.count - shown, more);
    for (int side = BEFORE; side < SIDES; side++) {
        g_autofree char *doubt = outcome_doubt(outcome, side);
        if (doubt)
            markdown_paragraph(document, "%s", doubt);
    }
    shown = MIN(outcome->left_changes.count, most);
    markdown_table(document, NULL,
                   (const char *[]){">Change", ">Before", ">After", "Left at the end", NULL});
    for (size_t i = 0; i < shown; i++) {
        const struct left_change *change = &outcome->left_changes.items[i];
        markdown_change(document, "bytes", change->left_bytes[BEFORE], change->left_bytes[AFTER]);
        markdown_frame(document, change->frame);
        markdown_end_row(document);
    }
    markdown_left_out(document, outcome->left_changes.count - shown, more);
}
