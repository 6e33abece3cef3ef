/* A report in GitHub's Markdown, which always fits a pull request's comment.
 *
 * It is a list of parts: paragraphs, and tables of items. If they are too large together, the
 * longest lose their last items and say so. Whatever is formatted here is escaped, so callers write
 * no markup. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/leaks/gates.h"

#include <stdio.h>

enum { MARKDOWN_OPEN_ROWS = 10 }; /* of a main table; the others are folded */

struct markdown_part {
    GString *text;
    ARRAY(size_t) ends; /* in `text`: of its head, and then of each item */
    GString *notes;     /* which follow the items */
    const char *noun;   /* for an item */
    bool is_folded;
};

struct markdown {
    struct classifier *classifier; /* for frames */
    ARRAY(struct markdown_part) parts;
    bool in_cell;
};

/* Begins with the verdict, which is how the gates went and then the headline; then gives each gate
 * and each warning. `baseline` and `gates` may be NULL. */
struct markdown markdown_begin(struct analysis *analysis, const struct analysis *baseline,
                               const struct gates *gates, const char *headline);

/* Writes the report, and releases it. */
void markdown_finish(struct markdown *document, FILE *out);

void markdown_paragraph(struct markdown *document, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A paragraph that names the capture and its run. */
void markdown_run(struct markdown *document, const struct profile *profile);

/* Begins a part, which is left out if it gets no item. With a `fold`, which must be a constant, it
 * shows only that title until it is opened. */
void markdown_part(struct markdown *document, const char *fold, const char *noun);

/* Begins a table in the part. The names end with NULL; one that begins with '>' is of figures. */
void markdown_columns(struct markdown *document, const char *const *names);

/* Begins a part that is one table, whose items are its rows. */
void markdown_table(struct markdown *document, const char *fold, const char *const *names);

/* A line in bold, within an item that is more than a row. */
void markdown_title(struct markdown *document, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each adds to the current cell, after a space. */
void markdown_words(struct markdown *document, const char *format, ...) G_GNUC_PRINTF(2, 3);
void markdown_code(struct markdown *document, const char *text);
void markdown_frame(struct markdown *document, uint32_t frame);
void markdown_break(struct markdown *document);
void markdown_end_cell(struct markdown *document);

/* markdown_words(), and the end of the cell. */
void markdown_cell(struct markdown *document, const char *text);

void markdown_end_line(struct markdown *document);
void markdown_end_item(struct markdown *document);

/* Ends the cell if one is open, the line and the item. */
void markdown_end_row(struct markdown *document);

/* Says below the part how many items were not asked for, if any, and which setting shows them. */
void markdown_left_out(struct markdown *document, size_t count, enum setting setting);
